package bugs

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

const prefix = "k"

var keys = []string{"k0", "k1", "k2"}

func anyKey() string { return keys[rand.N(len(keys))] }

type client struct {
	*cluster
	name, member string
	etcd, admin  *clientv3.Client
	values       int
}

// An op is one thing that a client does. It may fail. Each write makes one revision, with one event.
type op func(*client)

func get(c *client) { _ = c.read(anyKey()) }

func put(c *client) {
	key, value := anyKey(), c.newValue()
	c.write(key, value, clientv3.OpPut(key, value))
}

func remove(c *client) {
	key := anyKey()
	c.write(key, "", clientv3.OpDelete(key))
}

func putAndRemoveNewKey(c *client) {
	value := c.newValue()
	c.write(prefix+value, value, clientv3.OpPut(prefix+value, value))
	c.write(prefix+value, "", clientv3.OpDelete(prefix+value))
}

// putAndLookBack also reads the key as it was a few revisions ago.
func putAndLookBack(c *client) {
	key, value := anyKey(), c.newValue()
	c.write(key, value, clientv3.OpGet(key, clientv3.WithRev(c.recentRevision())), clientv3.OpPut(key, value))
}

func compact(c *client) { _, _ = c.etcd.Compact(c.briefly(), c.recentRevision()) }

func defragment(c *client) { _, _ = c.etcd.Defragment(c.briefly(), c.member+":2379") }

// changeRights lets the user write, or only read.
func changeRights(c *client) {
	rights := clientv3.PermReadWrite
	if rand.N(2) == 0 {
		rights = clientv3.PermRead
	}
	_ = grant(c.briefly(), c.admin, clientv3.PermissionType(rights))
}

func requestProgress(c *client) { _ = c.etcd.RequestProgress(c.briefly()) }

func (c *client) newValue() string {
	c.values++
	return fmt.Sprint(c.name, "-", c.values)
}

func (c *client) write(key, value string, ops ...clientv3.Op) {
	_ = c.history.Put(key, value, func() error {
		before := c.latestRevision()
		r, err := c.etcd.Txn(c.briefly()).Then(ops...).Commit()
		if err == nil {
			c.sawRevision(before, r.Header.Revision)
		}
		return err
	})
}

func (c *client) read(key string) error {
	var before, revision int64
	_, err := c.history.Get(key, func() (value string, _ error) {
		before = c.latestRevision()
		r, err := c.etcd.Get(c.briefly(), key)
		if err != nil {
			return "", err
		}
		for _, kv := range r.Kvs {
			value = string(kv.Value)
		}
		revision = r.Header.Revision
		return value, nil
	})
	if err == nil {
		c.sawRevision(before, revision)
	}
	return err
}

// briefly is cancelled after a second. It has no deadline, because of what ../kv/retry_test.go shows.
func (all *cluster) briefly() context.Context {
	ctx, cancel := context.WithCancel(all.t.Context())
	time.AfterFunc(time.Second, cancel)
	return ctx
}

func (all *cluster) latestRevision() int64 {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.revision
}

func (all *cluster) recentRevision() int64 { return max(all.latestRevision()-rand.N[int64](4), 1) }

// sawRevision takes the revision of a reply, and the latest that was known when its request was sent.
func (c *client) sawRevision(before, now int64) {
	if now < before {
		c.t.Fatalf("the revision went back: %s answered with %d after a reply had had %d", c.member, now, before)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.revision = max(c.revision, now)
}
