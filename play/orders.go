package play

import (
	"errors"

	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/remote"
	"github.com/bridle/bridle/runtime"
)

// OrderHandler gives an order to the agents that request.Text addresses. The error is for an order that reaches no agent.
type OrderHandler func(request orders.Request) (orders.Answer, error)

func orderHandlerFor(agent *runtime.Agent) OrderHandler {
	return func(request orders.Request) (orders.Answer, error) { return agent.Submit(request), nil }
}

// giveOrders passes each of texts to handler, and returns all refusals as one error.
func giveOrders(handler OrderHandler, texts []string) (err error) {
	for _, text := range texts {
		answer, addressErr := handler(orders.Request{Text: text})
		err = errors.Join(err, addressErr, answer.Err())
	}
	return err
}

// Listen passes the orders of "bridle order" to handler, until the session is closed or Listen is called again.
func (s *Session) Listen(handler OrderHandler) {
	if s.orderHandler.Swap(&handler) == nil {
		callCurrentHandler := func(request orders.Request) (orders.Answer, error) { return (*s.orderHandler.Load())(request) }
		s.listener = Listen(s.config.Policy.Name(), callCurrentHandler, s.config.Warn)
	}
}

// Listen opens an order socket called name. An error of handler is sent as a refusal. A run does not need the socket, so
// if it cannot be opened, Listen calls warn and returns nil.
func Listen(name string, handler OrderHandler, warn func(message string)) *remote.Listener {
	listener, err := remote.ListenForRequests(name, func(request orders.Request) orders.Answer {
		answer, err := handler(request)
		if err != nil {
			return remote.Refuse(request, err.Error())
		}
		return answer
	})
	if err != nil {
		warn("bridle order cannot reach this run: " + err.Error())
	}
	return listener
}
