package daemon

import (
	"net/http"

	"mcplug/internal/metrics"
)

func (d *Daemon) metrics() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		var p metrics.Page
		single := func(name string, kind metrics.Kind, help string, value int64, labels ...string) {
			p.Family(name, kind, help)
			p.Sample("", float64(value), labels...)
		}
		info := d.Info()
		var refused int64
		if info.ConfigError != "" {
			refused = 1
		}
		single("start_time_seconds", metrics.Gauge, "When the gateway started, in Unix time.", info.Started.Unix(), "version", info.Version)
		single("config_refused", metrics.Gauge, "1 while the config file is refused and an earlier one is in force.", refused)
		single("requests_in_flight", metrics.Gauge, "Requests that wait for their answers, subscriptions aside.", int64(d.InFlight()))
		single("log_rows_lost_total", metrics.Counter, "Requests that are missing from the activity log.", d.Log.Lost())
		d.Metrics.Report(&p)

		servers := d.Supervisor.Set().Servers
		p.Family("server_state", metrics.Gauge, "1, under the state that a server is in.")
		for _, server := range servers {
			p.Sample("", 1, "server", server.Name, "state", string(server.Status().State))
		}
		p.Family("server_restarts_total", metrics.Counter, "Restarts of a server.")
		for _, server := range servers {
			p.Sample("", float64(server.Status().Restarts), "server", server.Name)
		}
		p.Runtime()
		w.Header().Set("Content-Type", metrics.ContentType)
		_, _ = p.WriteTo(w)
	})
}
