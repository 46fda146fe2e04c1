package mqtt

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	warningInterval = 10 * time.Second
	// maxWarningsPerInterval is the number of distinct warnings that are logged in one warningInterval.
	maxWarningsPerInterval = 100
)

// warningLimiter is a log handler that passes each distinct warning once in a warningInterval.
// Without it, an error on every tick of every robot would fill the log.
type warningLimiter struct {
	slog.Handler
	window *warningWindow
}

// warningWindow holds the warnings that were logged since startTime.
type warningWindow struct {
	mutex     sync.Mutex
	startTime time.Time
	messages  map[string]bool
}

func newWarningLimiter(handler slog.Handler) warningLimiter {
	return warningLimiter{handler, &warningWindow{messages: map[string]bool{}}}
}

func (l warningLimiter) WithAttrs(attrs []slog.Attr) slog.Handler {
	return warningLimiter{l.Handler.WithAttrs(attrs), l.window}
}

func (l warningLimiter) Handle(ctx context.Context, record slog.Record) error {
	if record.Level == slog.LevelWarn && !l.window.tryAdd(record) {
		return nil
	}
	return l.Handler.Handle(ctx, record)
}

// tryAdd reports whether record is new in the window and within its limit.
func (w *warningWindow) tryAdd(record slog.Record) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if record.Time.Sub(w.startTime) > warningInterval {
		w.startTime = record.Time
		clear(w.messages)
	}
	if w.messages[record.Message] || len(w.messages) >= maxWarningsPerInterval {
		return false
	}
	w.messages[record.Message] = true
	return true
}
