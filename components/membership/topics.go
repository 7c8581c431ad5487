package membership

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// topicNames learns the names of the topics that assignments give by ID.
type topicNames struct {
	subscribed  []string
	coordinator *coordinatorManager

	byID     map[string]string
	inFlight bool
	retryAt  time.Time
}

func newTopicNames(subscribed []string, coordinator *coordinatorManager) *topicNames {
	return &topicNames{subscribed: subscribed, coordinator: coordinator, byID: make(map[string]string)}
}

func (t *topicNames) topic(id string) string { return t.byID[id] }

func (t *topicNames) resolve(a assignment, now time.Time) (ok bool, retryAt time.Time) {
	switch {
	case !slices.ContainsFunc(a, func(u unit) bool { return t.byID[u.source] == "" }):
		return true, time.Time{}
	case t.inFlight || !t.coordinator.known():
		return false, time.Time{}
	case now.Before(t.retryAt):
		return false, t.retryAt
	}
	req := &kmsg.MetadataRequest{Version: 12}
	for _, topic := range t.subscribed {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	t.coordinator.send(req, t.onResponse)
	t.inFlight = true
	return false, time.Time{}
}

func (t *topicNames) onResponse(response kmsg.Response, err error) {
	t.inFlight, t.retryAt = false, time.Now().Add(retryBackoff)
	if err != nil {
		return // resolve asks again
	}
	for _, topic := range response.(*kmsg.MetadataResponse).Topics {
		if topic.ErrorCode == 0 && topic.Topic != nil {
			t.byID[string(topic.TopicID[:])] = *topic.Topic
		}
	}
}
