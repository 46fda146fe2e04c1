package mqtt

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// firstMetricsPort is the default port of share 1. Each further share adds one.
const firstMetricsPort = 9464

// metrics has no label for the robot, so its size does not grow with the fleet.
type metrics struct {
	registry                                       *prometheus.Registry
	activeRobots, reportingRobots, brokerConnected prometheus.Gauge
	readings, orders                               *prometheus.CounterVec
	latency                                        prometheus.Histogram

	brokerConnections, ticks, missedTicks, fallbacks, acceptedReadings, sentCommands, droppedCommands prometheus.Counter
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	newGauge := func(name, help string) prometheus.Gauge {
		return factory.NewGauge(prometheus.GaugeOpts{Namespace: "bridle", Name: name, Help: help})
	}
	newCounterVec := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Namespace: "bridle", Name: name + "_total", Help: help}, labels)
	}
	readings := newCounterVec("readings", "Readings, by result.", "result")
	commands := newCounterVec("commands", "Messages for robots. A dropped one was late, or had no link.", "result")
	return &metrics{
		registry:          registry,
		activeRobots:      newGauge("robots", "Robots whose agents are ticking."),
		reportingRobots:   newGauge("robots_reporting", "Robots that are not silent."),
		brokerConnected:   newGauge("broker_connected", "1 while commands can be sent."),
		brokerConnections: newCounterVec("broker_connections", "Links made to the broker.").WithLabelValues(),
		ticks:             newCounterVec("ticks", "Ticks of all agents.").WithLabelValues(),
		missedTicks:       newCounterVec("missed_ticks", "Ticks skipped because the process was behind.").WithLabelValues(),
		fallbacks:         newCounterVec("fallbacks", "Ticks that took the fallback.").WithLabelValues(),
		orders:            newCounterVec("orders", "Orders, by their answer.", "status"),
		readings:          readings,
		acceptedReadings:  readings.WithLabelValues("taken"),
		sentCommands:      commands.WithLabelValues("sent"),
		droppedCommands:   commands.WithLabelValues("dropped"),
		latency: factory.NewHistogram(prometheus.HistogramOpts{
			Namespace: "bridle", Name: "reading_to_command_seconds", Help: "From a reading's arrival to the end of the tick that saw it.",
			Buckets: []float64{.001, .0025, .005, .01, .025, .05, .075, .1, .125, .15, .2, .3, .5, 1, 2},
		}),
	}
}

func (f *Fleet) serveMetrics() (stop func(), err error) {
	if f.config.MetricsAddress == "off" {
		return func() {}, nil
	}
	host, port, err := net.SplitHostPort(cmp.Or(f.config.MetricsAddress, ":"+strconv.Itoa(firstMetricsPort+f.config.Share.Index-1)))
	var listener net.Listener
	host = cmp.Or(host, "127.0.0.1")
	if err == nil {
		listener, err = net.Listen("tcp", net.JoinHostPort(host, port))
	}
	if err != nil {
		return nil, fmt.Errorf(`metrics: %w: give another address, such as ":9500", or "off"`, err)
	}
	if !isLoopback(host) {
		f.log.Warn("the metrics are open to the network, with no password")
	}
	f.log.Info("metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(f.metrics.registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /ready", func(w http.ResponseWriter, _ *http.Request) {
		if f.activeLink.Load() == nil {
			http.Error(w, "no link to the broker", http.StatusServiceUnavailable)
		}
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // it returns an error after Close
	return func() { _ = server.Close() }, nil
}
