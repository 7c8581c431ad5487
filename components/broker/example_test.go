package broker_test

import (
	"context"
	"fmt"
	"log"
	"net"

	"github.com/racelab/racelab/components/broker"
)

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	b := broker.New(broker.Config{Topics: map[string]int32{"greetings": 1}})
	go func() { _ = b.Serve(ctx, ln) }()

	client := broker.NewClient(broker.ClientConfig{Addr: ln.Addr().String()})
	defer client.Close()
	if _, err := client.Produce(ctx, "greetings", 0, broker.Record{Value: []byte("hello")}); err != nil {
		log.Fatal(err)
	}
	fetched, err := client.Fetch(ctx, "greetings", []int64{0}, 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", fetched[0][0].Value)
	// Output: hello
}
