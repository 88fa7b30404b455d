// Package secret keeps credentials out of sight: it stores them in the OS
// keyring, knows the names that they go by, and removes them from text.
package secret

import "strings"

// LooksSecret reports whether a value under this name is likely a credential.
// The name is that of a variable, header, JSON key or flag, in any case style.
// It does not allocate.
func LooksSecret(name string) bool {
	var (
		buffers [2][maxWord]byte
		before  []byte
		found   bool
		last    []byte
	)
	for i, rest := 0, name; ; i++ {
		var word []byte
		if word, rest = nextWord(rest, buffers[i%2][:0]); len(word) == 0 {
			return found && !describes(string(last))
		}
		before, last = last, word
		found = found || secretWord(string(before), string(word), name)
	}
}

// maxWord is the longest word that is told apart; of a longer one the end is kept.
const maxWord = 32

// nextWord appends the first word of name to buf in lower case. Words end at
// anything but a letter, and where the case turns: X-API-Key2, myAPIKey.
func nextWord(name string, buf []byte) (word []byte, rest string) {
	start := 0
	for start < len(name) && !isLower(name[start]) && !isUpper(name[start]) {
		start++
	}
	end := start
	for end < len(name) && isUpper(name[end]) {
		end++
	}
	if end-start > 1 && end < len(name) && isLower(name[end]) {
		end-- // the last capital starts the next word
	} else {
		for end < len(name) && isLower(name[end]) {
			end++
		}
	}
	for i := max(start, end-maxWord); i < end; i++ {
		buf = append(buf, name[i]|0x20)
	}
	return buf, name[end:]
}

func isLower(c byte) bool { return c-'a' < 26 }
func isUpper(c byte) bool { return c-'A' < 26 }

func secretWord(before, word, name string) bool {
	switch word {
	case "authorization", "bearer", "cookie", "cookies", "credential", "credentials", "creds",
		"jwt", "otp", "totp", "cvv", "cvc", "mnemonic", "pgpass", "secrets", "passwords", "sessionid":
		return true
	case "auth":
		return lastWord(name, word) && !isSwitch(before)
	case "pass":
		return lastWord(name, word) && (before == "" || ownsPassword(before) || isVariable(name))
	case "pwd": // PWD alone is the working directory
		return before != "" && before != "old"
	case "pat":
		return before != "" || isVariable(name)
	case "token":
		return !isPosition(before)
	case "tokens", "keys":
		return grants(before)
	case "key":
		// In JSON most keys are identifiers; in the environment most are credentials.
		return grants(before) || isVariable(name) && before != "" && !identifies(before)
	}
	// Words run together: PGPASSWORD, apikey, NGROK_AUTHTOKEN.
	for _, suffix := range [...]string{"password", "passwd", "passphrase", "passcode", "secret"} {
		if strings.HasSuffix(word, suffix) {
			return true
		}
	}
	if stem, ok := strings.CutSuffix(word, "token"); ok {
		return !isPosition(stem)
	}
	stem, ok := strings.CutSuffix(word, "key")
	return ok && (grants(stem) || strings.HasSuffix(stem, "api"))
}

func lastWord(name, word string) bool {
	return len(name) >= len(word) && strings.EqualFold(name[len(name)-len(word):], word)
}

func isVariable(name string) bool {
	for i := range len(name) {
		if isLower(name[i]) {
			return false
		}
	}
	return true
}

// grants reports whether a key or token of this kind opens something.
func grants(word string) bool {
	switch word {
	case "api", "access", "secret", "private", "priv", "auth", "app", "application", "client", "consumer",
		"signing", "encryption", "master", "admin", "account", "license", "licence", "service", "role",
		"session", "subscription", "shared", "ssh", "deploy", "refresh", "hmac", "functions", "sealing":
		return true
	}
	return false
}

// identifies reports whether a key of this kind only names something.
func identifies(word string) bool {
	switch word {
	case "public", "pub", "publishable", "project", "issue", "space", "primary", "foreign", "partition",
		"sort", "cache", "object", "routing", "idempotency", "host", "hash", "range", "row":
		return true
	}
	return false
}

// isPosition reports whether a token of this kind is a place in a list or a unit of text.
func isPosition(word string) bool {
	switch word {
	case "progress", "page", "next", "prev", "previous", "continuation", "pagination", "paging", "cursor",
		"sync", "resume", "resumption", "delta", "skip", "cancellation", "idempotency",
		"max", "min", "per", "stop", "eos", "bos", "pad", "first", "last":
		return true
	}
	return false
}

func isSwitch(word string) bool {
	switch word {
	case "require", "requires", "use", "no", "skip", "enable", "disable", "needs":
		return true
	}
	return false
}

func ownsPassword(word string) bool {
	switch word {
	case "db", "database", "user", "admin", "root", "smtp", "mail", "proxy", "ftp", "ssh", "key", "store":
		return true
	}
	return false
}

// describes reports whether a name that ends in this word is about a
// credential and not the credential: TOKEN_FILE, token_type.
func describes(word string) bool {
	switch word {
	case "file", "path", "dir", "directory", "url", "uri", "endpoint", "server", "servers", "host", "port",
		"id", "ids", "arn", "name", "names", "type", "kind", "env", "var", "mode", "method", "methods", "scheme",
		"count", "limit", "budget", "usage", "length", "size", "ttl", "timeout", "expiry", "expires",
		"expiration", "lifetime", "at", "in", "enabled", "disabled", "required", "supported", "stdin", "command",
		"helper", "provider", "store", "backend", "policy", "scope", "scopes", "issuer", "audience", "algorithm",
		"address", "symbol", "domain", "region", "version", "format":
		return true
	}
	return false
}
