package process

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestCrashLogKeepsOnlyTheLastTrace(t *testing.T) {
	const trace = "panic: boom\n\tpanic: again\n\ngoroutine 1 [running]:\nmain.main()"
	stderr := "[DEBUG] token=hunter2\npanic: only logged\nhunter2\n" + trace + "\n" + `{"@message":"hunter2"}` + "\n"
	rapid.Check(t, func(t *rapid.T) {
		var log crashLog
		for chunk := range slices.Chunk([]byte(stderr), rapid.IntRange(1, len(stderr)).Draw(t, "size")) {
			_, _ = log.Write(chunk)
		}
		if got := log.Trace(); got != trace {
			t.Fatalf("got %q", got)
		}
	})
}

func TestCrashLogIsBounded(t *testing.T) {
	var log crashLog
	_, _ = log.Write([]byte("fatal error: " + strings.Repeat("x", 1<<20) + strings.Repeat("\nframe", 1<<16)))
	if got := log.Trace(); len(got) > maxTrace+maxLine || !strings.HasSuffix(got, "frame") {
		t.Errorf("kept %d bytes", len(got))
	}
}

func TestLogSwitches(t *testing.T) {
	sdk := []string{"TF_LOG_SDK=off", "TF_LOG_SDK_PROTO=off", "TF_LOG_SDK_FRAMEWORK=off", "TF_LOG_SDK_HELPER_SCHEMA=off", "TF_LOG_SDK_MUX=off"}
	for path, own := range map[string][]string{
		"bin/terraform-provider-aws_v6.46.0_x5": {"TF_LOG_PROVIDER_AWS=off"},
		"terraform-provider-google-beta.exe":    {"TF_LOG_PROVIDER_GOOGLE_BETA=off"},
		"plugin":                                nil,
	} {
		if diff := cmp.Diff(slices.Concat(sdk, own), logSwitches(path, []string{"TF_LOG_SDK_MUX=debug"})); diff != "" {
			t.Errorf("%s: %s", path, diff)
		}
	}
}
