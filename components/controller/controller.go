package controller

import (
	"context"
	"time"
)

const (
	// electionBackoff keeps a broker that failed as controller out of the next
	// election, so that another takes over.
	electionBackoff = time.Second

	minReconnectBackoff = 10 * time.Millisecond
	maxReconnectBackoff = time.Second
)

// controller is the state of a broker's event goroutine, after KafkaController.
type controller struct {
	broker *Broker

	epoch    int32           // of the latest election that this broker won
	channels *channelManager // nil unless this broker is controller
	sent     clusterState    // what the channels have been told
}

// run keeps a session with the coordinator until ctx is done.
func (c *controller) run(ctx context.Context) {
	backoff := minReconnectBackoff
	for ctx.Err() == nil {
		registered, err := c.runSession(ctx)
		c.resign()
		if ctx.Err() != nil {
			return
		}
		c.broker.log.Warn("no session with the coordinator", "err", err)
		if registered {
			backoff = minReconnectBackoff
			continue
		}
		sleep(ctx, backoff)
		backoff = min(2*backoff, maxReconnectBackoff)
	}
}

func (c *controller) runSession(ctx context.Context) (registered bool, err error) {
	session, err := openSession(ctx, c.broker.config.Coordinator, c.broker.self)
	if err != nil {
		return false, err
	}
	defer session.close()
	defer context.AfterFunc(ctx, session.close)()
	for {
		state, err := session.next()
		if err != nil {
			return registered, err
		}
		registered = true
		if err := c.process(ctx, session, state); err != nil {
			return true, err
		}
	}
}

func (c *controller) process(ctx context.Context, session *session, state clusterState) error {
	if self, _ := state.broker(c.broker.self.ID); state.Controller != self.Session {
		c.resign()
		if state.Controller == 0 {
			return session.send(opElect, state.Epoch)
		}
		return nil
	}
	if c.channels == nil {
		if state.Epoch == c.epoch {
			return nil // this term has failed, and the entry is on its way out
		}
		c.epoch, c.sent = state.Epoch, clusterState{}
		c.channels = &channelManager{broker: c.broker, channels: make(map[int32]*channel)}
		c.broker.log.Info("elected", "epoch", c.epoch)
	}
	if err := c.updateBrokers(ctx, state); err != nil {
		c.broker.log.Error("error while becoming controller", "epoch", c.epoch, "err", err)
		c.resign()
		if err := session.send(opAbdicate, c.epoch); err != nil {
			return err
		}
		sleep(ctx, electionBackoff)
	}
	return nil
}

// updateBrokers makes the channels match the live brokers, and queues what each
// broker needs to reach state.
func (c *controller) updateBrokers(ctx context.Context, state clusterState) error {
	for _, id := range c.channels.brokers() {
		// A broker with a new session may have lost its memory, so it starts afresh.
		if live, _ := state.broker(id); live != c.channels.channels[id].to {
			c.channels.removeBroker(id)
		}
	}
	for _, to := range state.Brokers {
		batch := requestBatch{controller: c.broker.self.ID, to: to, old: c.sent, new: state}
		if known, _ := c.sent.broker(to.ID); known != to {
			if err := c.channels.addBroker(ctx, to); err != nil {
				return err
			}
			batch.full = true
		}
		c.channels.channels[to.ID].queue.put(batch.requests()...)
	}
	c.sent = state
	return nil
}

func (c *controller) resign() {
	if c.channels == nil {
		return
	}
	c.channels.shutdown()
	c.channels = nil
	c.broker.log.Info("resigned", "epoch", c.epoch)
}
