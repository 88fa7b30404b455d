package sqldb

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

const encodingAdvice = "percent-encode any of / ? # @ % and space in the user name or password"

// BadDSN is the error for a DSN that does not parse. It quotes no driver, whose
// words may repeat a password that it took for something else.
func BadDSN(example string) error {
	return fmt.Errorf("the dsn does not parse; write it as %s, and %s", example, encodingAdvice)
}

// checkUserinfo refuses a URL in which a raw / ? or # has pushed part of the
// password into the host or the path, from where errors would repeat it.
func checkUserinfo(dsn string) error {
	scheme, rest, isURL := strings.Cut(dsn, "://")
	end := strings.IndexAny(rest, "/?#")
	if !isURL || end < 0 || strings.ContainsAny(scheme, ":=@ ") {
		return nil
	}
	path, query, _ := strings.Cut(rest[end:], "?")
	key, _, _ := strings.Cut(query, "=")
	if strings.Contains(path+key, "@") {
		return errors.New("the dsn has an @ after its host; " + encodingAdvice)
	}
	return nil
}

// ParseURL returns nil for a DSN that starts with none of the schemes.
func ParseURL(dsn, example string, schemes ...string) (*url.URL, error) {
	for _, scheme := range schemes {
		if strings.HasPrefix(strings.ToLower(dsn), scheme+"://") {
			u, err := url.Parse(dsn)
			if err != nil {
				return nil, BadDSN(example)
			}
			return u, nil
		}
	}
	return nil, nil
}
