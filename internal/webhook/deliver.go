package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/retry"
)

// longestPause is between tries at one event. Few are tried at once, so a receiver that is down sees little.
const longestPause = 5 * time.Second

var errNotTaken = errors.New("the receiver has not taken the event")

// sender follows no redirect: only the operator says where events go.
var sender = &http.Client{
	Timeout:       15 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// insist sends an event until the receiver answers with a 2xx, or the context ends.
func (h *hook) insist(ctx context.Context, e *client.Event) error {
	failing := false
	return retry.While(ctx, errNotTaken, longestPause, func() error {
		err := h.send(ctx, e)
		result := "failed"
		switch {
		case err == nil:
			result = "delivered"
		case ctx.Err() != nil:
			return ctx.Err()
		case !failing:
			h.log.WarnContext(ctx, "cannot deliver an event, and will try until it can", "event", e.ID, "error", err)
		}
		h.tries.Add(ctx, 1, metric.WithAttributes(attribute.String("webhook", h.Name), attribute.String("result", result)))
		if failing = err != nil; failing {
			return errNotTaken
		}
		return nil
	})
}

// send makes one try. Its error does not hold the URL, which may hold a token.
func (h *hook) send(ctx context.Context, e *client.Event) error {
	body, err := json.Marshal(e)
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := sign(h.SecretFile, e.ID, now, body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/cloudevents+json")
	request.Header.Set("User-Agent", "tofugate")
	request.Header.Set(standardwebhooks.HeaderWebhookID, e.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	response, err := sender.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // so that the connection can be used again
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver answered %d", response.StatusCode)
	}
	return nil
}

func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
