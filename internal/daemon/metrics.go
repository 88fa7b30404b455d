package daemon

import "net/http"

func (d *Daemon) metrics() http.Handler { return http.NotFoundHandler() }
