package main

import (
	"context"
	"encoding/json"
	"log"
	"math/rand/v2"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// An agent is a client that makes the same few calls over and over, through `plug bridge`.
type agent struct {
	name string
	// flags are the bridge's.
	flags []string
	calls [][2]string
}

func agents() []agent {
	return []agent{{
		name: "demo-analyst", flags: []string{"-endpoint", "analyst"},
		calls: [][2]string{
			{"shop_list_tables", `{}`},
			{"shop_describe_table", `{"table":"orders"}`},
			{"shop_query", `{"sql":"SELECT p.name, sum(o.quantity * p.price) AS revenue FROM orders o JOIN products p ON p.id = o.product_id GROUP BY 1 ORDER BY 2 DESC"}`},
			{"shop_query", `{"sql":"SELECT city, count(*) AS orders FROM orders JOIN customers c ON c.id = customer_id GROUP BY city"}`},
			{"shop_sample_table", `{"table":"customers"}`},
			{"shop_query", `{"sql":"SELECT name, stock FROM products WHERE stock < ?","params":[10]}`},
			{"shop_query", `{"sql":"SELECT sum(total) FROM orders"}`}, // there is no such column
			{"shop_search_schema", `{"text":"price"}`},
			{"shop_list_relationships", `{}`},
		},
	}, {
		name: "demo-support",
		calls: [][2]string{
			{"helpdesk_query", `{"sql":"SELECT * FROM tickets WHERE status = 'open'"}`},
			{"shop_query", `{"sql":"SELECT * FROM orders WHERE customer_id = ? ORDER BY placed DESC LIMIT 5","params":[2]}`},
			{"helpdesk_query", `{"sql":"UPDATE tickets SET status = 'waiting' WHERE id = 3"}`},
			{"helpdesk_sample_table", `{"table":"tickets"}`},
		},
	}}
}

// work goes through its calls at once, so that there is something to see, and then at a stroll until ctx ends.
func (a agent) work(ctx context.Context, d demo) {
	client := mcp.NewClient(&mcp.Implementation{Name: a.name, Version: "1.0"}, nil)
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: d.command(ctx, append([]string{"bridge"}, a.flags...)...)}, nil)
	if err != nil {
		if ctx.Err() == nil {
			log.Printf("demo: %s cannot connect: %v", a.name, err)
		}
		return
	}
	defer session.Close()
	for i := 0; ctx.Err() == nil; i++ {
		call := a.calls[i%len(a.calls)]
		// A failure, as when a tool has been switched off, is there to be seen in Activity.
		_, _ = session.CallTool(ctx, &mcp.CallToolParams{Name: call[0], Arguments: json.RawMessage(call[1])})
		if i >= len(a.calls) {
			select {
			case <-time.After(time.Duration(rand.ExpFloat64() * float64(6*time.Second))):
			case <-ctx.Done():
			}
		}
	}
}
