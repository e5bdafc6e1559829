package webhook

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
)

// sign signs a delivery with each secret in a file, which it reads anew. So a secret is rotated by adding a
// line, and later taking one out.
func sign(file, id string, at time.Time, body []byte) (string, error) {
	text, err := os.ReadFile(file)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return "", err
	}
	var signatures []string
	for secret := range strings.FieldsSeq(string(text)) {
		signer, err := standardwebhooks.NewWebhook(secret)
		if err != nil {
			return "", fmt.Errorf("%s must hold whsec_ and then base64, as `echo whsec_$(openssl rand -base64 32)` writes", file)
		}
		signature, err := signer.Sign(id, at, body)
		if err != nil {
			return "", err
		}
		signatures = append(signatures, signature)
	}
	if signatures == nil {
		return "", fmt.Errorf("%s is empty", file)
	}
	return strings.Join(signatures, " "), nil
}

// CheckSecrets reads each webhook's secret.
func CheckSecrets(cfg *config.Config) (err error) {
	for _, w := range cfg.Webhooks {
		if _, unusable := sign(w.SecretFile, "", time.Time{}, nil); unusable != nil {
			err = errors.Join(err, fmt.Errorf("webhook %s: secret_file: %w", w.Name, unusable))
		}
	}
	return err
}

// CheckEvents finds the globs of webhooks that match no type of event, and so would send nothing.
func CheckEvents(cfg *config.Config) (faults config.Faults) {
	for _, w := range cfg.Webhooks {
		for _, glob := range w.Unmatched(journal.EventKinds) {
			detail := fmt.Sprintf("webhook %s asks for %q, and no event has such a type%s", w.Name, glob, problem.Suggest(glob, journal.EventKinds))
			faults = append(faults, config.Fault{File: cfg.File, Pos: w.Pos, Detail: detail})
		}
	}
	return faults
}
