package api

import (
	"strconv"
	"strings"

	"github.com/tofugate/tofugate/internal/openapi"
)

// describe serves the OpenAPI document.
func (s *server) describe(format openapi.Format, contentType string) handler {
	return func(c *call) error {
		var names []string
		if lists := c.query.all("types"); lists != nil {
			names = append([]string{}, strings.FieldsFunc(strings.Join(lists, ","), isSeparator)...)
		}
		if err := c.query.check(); err != nil {
			return err
		}
		text, err := c.as.OpenAPI.Text(format, names)
		if err != nil {
			return err
		}
		c.w.Header().Set("Content-Type", contentType)
		c.w.Header().Set("Content-Length", strconv.Itoa(text.Len()))
		_, _ = text.WriteTo(c.w) // if the caller has gone, there is nobody to tell
		return nil
	}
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
