package compose

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/cli"
	"github.com/compose-spec/compose-go/v2/types"
)

const root = "../.."

// load reads compose.yaml as current Compose does, with only the given variables set.
func load(t *testing.T, variables ...string) *types.Project {
	t.Helper()
	options, err := cli.NewProjectOptions([]string{filepath.Join(root, "compose.yaml")}, cli.WithName("retrylab"), cli.WithEnv(variables))
	must(t, err)
	project, err := options.LoadProject(t.Context())
	must(t, err)
	return project
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(root, path))
	must(t, err)
	return string(content)
}

func wantPublished(t *testing.T, project *types.Project, want ...string) {
	t.Helper()
	var got []string
	for name, service := range project.Services {
		for _, port := range service.Ports {
			got = append(got, name+" "+port.HostIP+":"+port.Published+strings.TrimSuffix("/"+port.Protocol, "/tcp"))
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("published %q\nwant %q", got, want)
	}
}

func wantLab(t *testing.T, project *types.Project, share string, flags ...string) {
	t.Helper()
	lab := project.Services["loadgen"]
	if got := *lab.Environment["RETRYLAB_SHARE"]; got != share {
		t.Errorf("RETRYLAB_SHARE is %s, want %s", got, share)
	}
	for _, flag := range flags {
		if !slices.Contains(lab.Command, flag) {
			t.Errorf("the lab's command %q lacks %s", lab.Command, flag)
		}
	}
}

func TestWithNoVariableOnlyLoopbackIsPublished(t *testing.T) {
	project := load(t)
	wantPublished(t, project, "gateway 127.0.0.1:18080", "gateway 127.0.0.1:18443", "gateway 127.0.0.1:18443/udp", "grafana 127.0.0.1:13000",
		"jaeger 127.0.0.1:16686", "loadgen 127.0.0.1:18000", "prometheus 127.0.0.1:19090")
	wantLab(t, project, "false", "--public-url=http://localhost:18000")
}

func TestEveryPortMovesByVariableAndTheLinksFollow(t *testing.T) {
	project := load(t, "GATEWAY_PORT=1", "GATEWAY_TLS_PORT=2", "GRAFANA_PORT=3", "JAEGER_PORT=4", "PAGE_PORT=5", "PROMETHEUS_PORT=6")
	wantPublished(t, project, "gateway 127.0.0.1:1", "gateway 127.0.0.1:2", "gateway 127.0.0.1:2/udp", "grafana 127.0.0.1:3",
		"jaeger 127.0.0.1:4", "loadgen 127.0.0.1:5", "prometheus 127.0.0.1:6")
	wantLab(t, project, "false", "--grafana=http://localhost:3", "--jaeger=http://localhost:4", "--public-url=http://localhost:5",
		"--public-gateway=http://localhost:1")
	if got := *project.Services["grafana"].Environment["JAEGER_PUBLIC_URL"]; got != "http://localhost:4" {
		t.Errorf("Grafana links to Jaeger at %s", got)
	}
}

func TestOneVariableSharesWithARoom(t *testing.T) {
	project := load(t, "SHARE_IP=192.0.2.7")
	wantPublished(t, project, "gateway 127.0.0.1:18443", "gateway 127.0.0.1:18443/udp", "gateway 192.0.2.7:18080", "grafana 192.0.2.7:13000",
		"jaeger 192.0.2.7:16686", "loadgen 192.0.2.7:18000", "prometheus 127.0.0.1:19090")
	wantLab(t, project, "true", "--grafana=http://192.0.2.7:13000", "--jaeger=http://192.0.2.7:16686", "--public-url=http://192.0.2.7:18000",
		"--public-gateway=http://192.0.2.7:18080")
}

func TestEveryContainerIsLimitedRestartedAndChecked(t *testing.T) {
	for name, service := range load(t).Services {
		if service.MemLimit == 0 {
			t.Errorf("%s has no memory limit", name)
		}
		if service.Restart != types.RestartPolicyOnFailure {
			t.Errorf("%s is not restarted after a crash", name)
		}
		if checked, checkable := service.HealthCheck != nil, name != "collector"; checked != checkable {
			t.Errorf("%s: has a health check: %t, its image can run one: %t", name, checked, checkable)
		}
	}
}

func TestGrafanaHasTheMemoryThatItAsksFor(t *testing.T) {
	if limit := load(t).Services["grafana"].MemLimit; limit < 512<<20 {
		t.Errorf("Grafana has %d bytes", limit)
	}
	if limit := load(t, "GRAFANA_MEMORY=2g").Services["grafana"].MemLimit; limit != 2<<30 {
		t.Errorf("with GRAFANA_MEMORY=2g it has %d bytes", limit)
	}
	if !strings.Contains(read(t, "grafana/grafana.ini"), "[server]\nenable_gzip = false\n") {
		t.Error("gzip is on")
	}
}

func TestNothingInTheStackIsReachedThroughAProxy(t *testing.T) {
	services := load(t, "NO_PROXY=.corp.example").Services
	for name, want := range map[string]string{
		"loadgen": "*", "gateway": "*", "orders": "*", "payments": "*", "grafana": "*",
		"collector": "jaeger,loadgen,host.docker.internal,.corp.example",
	} {
		if got := services[name].Environment.ToMapping()["NO_PROXY"]; got != want {
			t.Errorf("%s has NO_PROXY=%s, want %s", name, got, want)
		}
	}
	for name, service := range services {
		if service.HealthCheck == nil {
			continue
		}
		if check := strings.Join(service.HealthCheck.Test, " "); strings.Contains(check, "wget") && !strings.Contains(check, "wget -Y off") {
			t.Errorf("%s is checked through the proxy: %s", name, check)
		}
	}
}

func TestTheFileSuitsSELinuxAndPodman(t *testing.T) {
	for name, service := range load(t).Services {
		for _, volume := range service.Volumes {
			if volume.Type == types.VolumeTypeBind && (volume.Bind == nil || volume.Bind.SELinux != types.SELinuxShared) {
				t.Errorf("%s mounts %s with no z", name, volume.Source)
			}
		}
		if len(service.ExtraHosts) > 0 {
			t.Errorf("%s has the extra hosts %v", name, service.ExtraHosts)
		}
		if registry, _, _ := strings.Cut(service.Image, "/"); service.PullPolicy != types.PullPolicyNever && !strings.HasSuffix(registry, ".io") {
			t.Errorf("%s names no registry", service.Image)
		}
	}
}

func TestACheckoutThatPrefersCRLFStillHasLF(t *testing.T) {
	repository, checkout := t.TempDir(), t.TempDir()
	const script = "examples/shell/correct.sh"
	for _, file := range []string{".gitattributes", script} {
		must(t, os.WriteFile(filepath.Join(repository, filepath.Base(file)), []byte(read(t, file)), 0o600))
	}
	for _, args := range [][]string{{"init"}, {"add", "."}, {"checkout-index", "--all", "--prefix=" + checkout + "/"}} {
		git := exec.CommandContext(t.Context(), "git", append([]string{"-C", repository, "-c", "core.autocrlf=true"}, args...)...)
		if output, err := git.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, output)
		}
	}
	content, err := os.ReadFile(filepath.Join(checkout, filepath.Base(script)))
	must(t, err)
	if strings.Contains(string(content), "\r") {
		t.Errorf("%s has CRLF", script)
	}
}

func TestImagesArePinnedAndReplaceable(t *testing.T) {
	pinned := regexp.MustCompile(`:v?\d+\.\d+\.\d+`)
	for _, name := range []string{"collector", "grafana", "jaeger", "prometheus"} {
		if image := load(t).Services[name].Image; !pinned.MatchString(image) {
			t.Errorf("%s is not pinned", image)
		}
		variable := strings.ToUpper(name) + "_IMAGE"
		if image := load(t, variable+"=mine").Services[name].Image; image != "mine" {
			t.Errorf("with %s=mine the image is %s", variable, image)
		}
	}
}

func TestOneServiceBuildsTheImageFromTheDockerfilesOwnBases(t *testing.T) {
	project := load(t)
	if builders := project.ServicesWithBuild(); !slices.Equal(builders, []string{"payments"}) {
		t.Fatalf("%v build an image, want payments alone", builders)
	}
	want := map[string]string{}
	for _, arg := range regexp.MustCompile(`(?m)^ARG (\w+)=(\S+)`).FindAllStringSubmatch(read(t, "Dockerfile"), -1) {
		want[arg[1]] = arg[2]
	}
	if got := project.Services["payments"].Build.Args.ToMapping(); !maps.Equal(got, want) {
		t.Errorf("compose.yaml builds with %v, the Dockerfile alone with %v", got, want)
	}
}

// Docker makes an empty folder of a missing source, and says nothing.
func TestEveryMountedPathExists(t *testing.T) {
	for name, service := range load(t).Services {
		for _, volume := range service.Volumes {
			if _, err := os.Stat(volume.Source); volume.Type == types.VolumeTypeBind && err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}
