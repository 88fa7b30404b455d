package config

import (
	"errors"
	"net/url"
	"strings"
)

// ReplacePasswords returns a database's URL with each password in it, unescaped,
// given to replace. A password that is already a variable stays.
func ReplacePasswords(dsn string, replace func(password string) string) (string, error) {
	swap := func(written string, unescape func(string) (string, error)) string {
		if written == "" || strings.Contains(written, "${") {
			return written
		}
		if plain, err := unescape(written); err == nil {
			return replace(plain)
		}
		return replace(written)
	}
	scheme, rest, _ := strings.Cut(dsn, "://")
	at := userinfoEnd(rest)
	location, query, hasQuery := strings.Cut(rest[at+1:], "?")
	if strings.Contains(location, "@") {
		return "", errors.New("it is not clear where the password ends; write each @ in it as %40 and each / as %2F")
	}
	userinfo := rest[:at+1]
	if user, password, ok := strings.Cut(strings.TrimSuffix(userinfo, "@"), ":"); ok && !strings.Contains(user, "${") {
		userinfo = user + ":" + swap(password, url.PathUnescape) + "@"
	}
	if hasQuery {
		pairs := strings.Split(query, "&")
		for i, pair := range pairs {
			if name, value, _ := strings.Cut(pair, "="); isPasswordKey(name) {
				pairs[i] = name + "=" + swap(value, url.QueryUnescape)
			}
		}
		location += "?" + strings.Join(pairs, "&")
	}
	return scheme + "://" + userinfo + location, nil
}

// userinfoEnd returns the index of the @ that ends the user and password in
// what follows "://", or -1. People leave / ? # and @ unescaped in a password.
func userinfoEnd(rest string) int {
	authority := rest
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		authority = rest[:end]
	}
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		return at
	}
	if colon := strings.LastIndexByte(authority, ':'); colon < 0 || strings.HasSuffix(authority, "]") ||
		colon+1 < len(authority) && strings.Trim(authority[colon+1:], "0123456789") == "" {
		return -1 // a host, with or without its port
	}
	return strings.LastIndexByte(rest, '@')
}

func isPasswordKey(name string) bool {
	name = strings.ToLower(name)
	return name == "pwd" || strings.HasSuffix(name, "password")
}
