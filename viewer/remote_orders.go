package viewer

import (
	"errors"
	"sync"

	"github.com/bridle/bridle/play"

	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/viewer/internal/panels"
)

// remoteOrders is the state that the viewer shares with the goroutines of the order socket.
type remoteOrders struct {
	sync.Mutex
	live *play.LiveGame // the displayed game, while it is running

	lastText string // the last order, until the window has shown its answer
	lastErr  error
}

// GiveRemoteOrder gives an order to the displayed live game, which may be a branch. Any goroutine may call it.
func (v *Viewer) GiveRemoteOrder(request orders.Request) (orders.Answer, error) {
	m := &v.remoteOrders
	m.Lock()
	defer m.Unlock()
	if m.live == nil {
		return orders.Answer{}, errors.New("the window is playing no run: branch there to play on")
	}
	answer, err := m.live.Submit(request)
	m.lastText, m.lastErr = request.Text, err
	if err == nil {
		m.lastErr = answer.Err()
	}
	return answer, err
}

// blockRemoteOrders shows the last remote order's answer, and blocks GiveRemoteOrder until release is called. release
// directs later orders to the game that is displayed by then.
func (v *Viewer) blockRemoteOrders() (release func()) {
	m := &v.remoteOrders
	m.Lock()
	if m.lastText != "" {
		v.orderBox.ShowMessage(panels.Chosen, "Accepted from another terminal: “"+orders.Clip(m.lastText)+"”.")
		if m.lastErr != nil {
			v.orderBox.ShowError(m.lastErr)
		}
		m.lastText, v.needsRedraw = "", true
	}
	return func() {
		m.live = nil
		if v.isRunning() {
			m.live = v.live
		}
		m.Unlock()
	}
}

// pollRemoteOrders shows the last remote order's answer, and updates the game that receives remote orders.
func (v *Viewer) pollRemoteOrders() { v.blockRemoteOrders()() }
