package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/racelab/racelab/sim/probe"
)

// channelManager keeps a channel to each live broker for one term as controller,
// after Kafka's ControllerChannelManager. Only the event goroutine uses it.
type channelManager struct {
	broker   *Broker
	channels map[int32]*channel
}

// channel is what the controller keeps for one broker.
type channel struct {
	*sender
	sensors []string
}

func (m *channelManager) addBroker(ctx context.Context, to registration) error {
	b := m.broker
	ch := &channel{sender: newSender(to, b.config.TLS, b.log)}
	for _, sensor := range []struct {
		name string
		read func() int
	}{
		{"queue-size", ch.queue.size},
		{"requests-answered", func() int { return int(ch.answered.Load()) }},
	} {
		name := fmt.Sprintf("controller-channel-%d.%s", to.ID, sensor.name)
		if err := b.metrics.register(name, sensor.read); err != nil {
			m.unregisterSensors(ch)
			return fmt.Errorf("add broker %d: %w", to.ID, err)
		}
		ch.sensors = append(ch.sensors, name)
	}
	m.channels[to.ID] = ch

	ctx, ch.cancel = context.WithCancel(ctx)
	b.senders.Add(1)
	b.running.Add(1)
	go b.runSender(ctx, ch.sender)
	return nil
}

func (b *Broker) runSender(ctx context.Context, s *sender) {
	defer b.running.Done()
	defer close(s.done)
	defer b.senders.Add(-1)
	s.run(ctx)
}

func (m *channelManager) removeBroker(id int32) {
	ch, defects := m.channels[id], m.broker.config.Defects
	if !defects.Has(CloseBeforeStop) {
		ch.stop() // the connection is the sender's for as long as that runs
	}
	if err := ch.close(); err != nil {
		ch.log.Error("error while removing broker", "err", fmt.Errorf("close: %w", err))
		if defects.Has(SkipCleanup) {
			return
		}
	}
	m.unregisterSensors(ch)
	ch.queue.clear()
	if defects.Has(CloseBeforeStop) {
		ch.stop()
	}
	delete(m.channels, id)
}

func (m *channelManager) unregisterSensors(ch *channel) {
	for _, name := range ch.sensors {
		m.broker.metrics.unregister(name)
	}
}

func (m *channelManager) shutdown() {
	for _, id := range m.brokers() {
		activity := m.channels[id].activity.Load()
		probe.Sometimes("controller: resigning during a write", activity == writing)
		probe.Sometimes("controller: resigning during a handshake", activity == handshaking)
		m.removeBroker(id)
	}
}

func (m *channelManager) brokers() []int32 {
	return slices.Sorted(maps.Keys(m.channels))
}
