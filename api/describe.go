package api

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/openapi"
	"github.com/tofugate/tofugate/internal/packed"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// describe serves the OpenAPI document.
func (s *server) describe(format openapi.Format, contentType string) handler {
	return func(c *call) error {
		names := c.typeNames()
		if err := c.query.check(); err != nil {
			return err
		}
		text, err := c.as.OpenAPI.Text(format, names)
		return c.replyText(contentType, text, err)
	}
}

// stackSchema answers anyone, since an editor sends no token. It names the served types only to those
// who may read the OpenAPI document.
func stackSchema(c *call) error {
	const contentType = "application/schema+json"
	patterns := c.typeNames()
	if err := c.query.check(); err != nil {
		return err
	}
	if slices.Contains(c.as.Config.Protect, config.ProtectOpenAPI) {
		c.w.Header().Add("Vary", "Authorization")
		if known := c.authenticate() == nil; !known {
			writeBody(c.w, http.StatusOK, contentType, document.Schema())
			return nil
		}
	}
	text, err := c.as.Schemas.JSON(patterns)
	return c.replyText(contentType, text, err)
}

func cueDefinitions(c *call) error {
	patterns, pkg := c.typeNames(), c.query.text("package")
	if err := c.query.check(); err != nil {
		return err
	}
	text, err := c.as.CUE(pkg, patterns)
	return c.replyText("text/plain; charset=utf-8", text, err)
}

// typeNames reads ?types=. It is nil only if that is left out.
func (c *call) typeNames() []string {
	lists := c.query.all("types")
	if lists == nil {
		return nil
	}
	return append([]string{}, strings.FieldsFunc(strings.Join(lists, ","), isSeparator)...)
}

// replyText is reply for a text that may be too large to hold whole.
func (c *call) replyText(contentType string, text packed.Text, err error) error {
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", contentType)
	c.w.Header().Set("Content-Length", strconv.Itoa(text.Len()))
	_, _ = text.WriteTo(c.w) // if the caller has gone, there is nobody to tell
	return nil
}

func isSeparator(r rune) bool { return r == ',' || r == ' ' }

func (s *server) listTypes(c *call) error {
	paging := c.query.paging()
	if !c.query.values.Has("limit") {
		paging.Limit = len(c.as.OpenAPI.Types())
	}
	if err := c.query.check(); err != nil {
		return err
	}
	return c.reply(c.as.Types(paging))
}

func (s *server) getType(c *call) error {
	kind := c.query.choice("kind", "resource", "data")
	if err := c.query.check(); err != nil {
		return err
	}
	return c.reply(c.as.Type(c.param("type"), kind))
}
