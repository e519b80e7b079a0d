package flawed

import "net/http"

// TrustStatus takes a 2xx status for the whole answer. The body then stays unread, so closing it
// costs an HTTP/1.1 connection.
func TrustStatus(response *http.Response) bool { return response.StatusCode/100 == 2 }
