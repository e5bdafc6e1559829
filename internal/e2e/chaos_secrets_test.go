package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tofugate/tofugate/internal/testenv"
)

// chaosSecret is the marker that every write sends as a sensitive value.
const chaosSecret = "marker-of-a-secret"

func (run *chaosRun) checkNoSecret(where, text string) {
	if at := strings.Index(text, chaosSecret); at >= 0 {
		run.violated("no secret is shown or stored in the clear", "%s has %q", where, text[max(0, at-100):at+len(chaosSecret)])
	}
}

// checkRevisionsHideSecrets also reveals each revision. If that showed no secret, there would be none to hide.
func (run *chaosRun) checkRevisionsHideSecrets(c *client, record string, history []chaosRevision) {
	run.checkNoSecret("the history of "+record, c.get(record+"/revisions").is(200).body)
	for _, r := range history {
		path := fmt.Sprint(record, "/revisions/", r.Revision)
		run.count("at the end", "revisions")
		run.checkNoSecret(path, c.get(path).is(200).body)
		if revealed := c.get(path + "?reveal=true").is(200); !strings.Contains(revealed.body, chaosSecret) {
			run.violated("a revision keeps its secret", "%s", revealed)
		}
	}
}

// checkStoreFiles searches both servers' directories, whose write-ahead logs also have recent rows that are gone.
func (run *chaosRun) checkStoreFiles() {
	for _, server := range []*testenv.PostgresServer{run.store.primary, run.store.standby} {
		server.Checkpoint()
		sawEvents := false
		run.readFiles(server.Dir(), func(path, content string) {
			run.checkNoSecret(path, content)
			sawEvents = sawEvents || strings.Contains(content, chaosCreated)
		})
		if !sawEvents {
			run.t.Errorf("events are not sealed, but the search of %s finds none, so it would find no secret either", server.Dir())
		}
	}
}

// checkDataDirectory searches the files of a gateway that has ended. One that was killed may have left outcomes in its spool.
func (run *chaosRun) checkDataDirectory(g *gateway) {
	run.readFiles(filepath.Join(g.site.dir, ".tofugate"), run.checkNoSecret)
}

// readFiles visits each regular file below a directory, but for those that are removed meanwhile.
func (run *chaosRun) readFiles(dir string, visit func(path, content string)) {
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			visit(path, string(content))
		}
		if errors.Is(err, fs.ErrNotExist) && path != dir {
			return nil
		}
		return err
	})
	if err != nil {
		run.t.Error(err)
	}
}
