package auth

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tofugate/tofugate/internal/problem"
)

// claims is the payload of a JWT.
type claims map[string]any

// identity reads a caller from the claims, as its issuer names it.
func (c claims) identity(subjectClaim, groupsClaim string) (subject string, groups []string, err error) {
	subject, _ = c.at(subjectClaim).(string)
	if subject == "" {
		return "", nil, problem.New(problem.Unauthenticated, "the token lacks the claim %q", subjectClaim)
	}
	// Many issuers let a user enter any email or phone_number, and say in such a flag whether they checked it.
	if flag := c.at(subjectClaim + "_verified"); flag != nil && !affirms(flag) {
		return "", nil, problem.New(problem.Unauthenticated, "the token's %s is not verified", subjectClaim)
	}
	switch claim := c.at(groupsClaim).(type) {
	case string:
		groups = []string{claim}
	case []any:
		for _, item := range claim {
			if group, ok := item.(string); ok {
				groups = append(groups, group)
			}
		}
	}
	return subject, groups, nil
}

// at returns the claim at a path, or nil. A dot either leads into an object or is part of a name, as
// in kubernetes.io.namespace. The longest name wins, so a claim that has the whole path as its name does.
func (c claims) at(path string) any {
	if claim, ok := c[path]; ok {
		return claim
	}
	for dot := strings.LastIndex(path, "."); dot >= 0; dot = strings.LastIndex(path[:dot], ".") {
		if object, ok := c[path[:dot]].(map[string]any); ok {
			return claims(object).at(path[dot+1:])
		}
	}
	return nil
}

// affirms reports whether a flag says yes. It should be a boolean, but some issuers send a string, a
// number or a list of one. Whatever cannot be read says no.
func affirms(flag any) bool {
	if list, ok := flag.([]any); ok && len(list) == 1 {
		flag = list[0]
	}
	return slices.Contains([]string{"true", "1", "yes"}, strings.ToLower(fmt.Sprint(flag)))
}
