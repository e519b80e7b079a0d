// listen hands each frame of a stream to onFrame, and calls onLost while the lab does not answer.
// A browser has six connections for a host, so a tab that nobody sees gives its streams up.
export function listen(url, onFrame, onLost = () => {}) {
  let source, retry;
  function connect() {
    source?.close();
    clearTimeout(retry);
    if (document.hidden) return;
    source = new EventSource(url);
    source.onmessage = ({ data }) => onFrame(data);
    source.onerror = () => {
      source.close();
      retry = setTimeout(() => {
        onLost();
        connect();
      }, 1000);
    };
  }
  document.addEventListener("visibilitychange", connect);
  connect();
}
