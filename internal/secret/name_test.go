package secret

import (
	"strings"
	"testing"
)

func TestLooksSecret(t *testing.T) {
	for want, names := range map[bool]string{
		true: `GITHUB_TOKEN GITHUB_PERSONAL_ACCESS_TOKEN NGROK_AUTHTOKEN PGPASSWORD MYSQL_PWD DB_PASS OPENAI_API_KEY
			STRIPE_KEY AWS_SECRET_ACCESS_KEY SECRET_KEY_BASE API_KEY_2 SLACK_TOKEN_PROD GITHUB_PAT BASIC_AUTH
			Authorization Proxy-Authorization Cookie Set-Cookie X-API-Key x-api-key X-Auth-Token Ocp-Apim-Subscription-Key
			password Password newPassword password2 passwd passphrase apiKey apikey APIKey myAPIKey accessToken
			refresh_token id_token token client_secret clientSecret privateKey private_key credentials auth api_keys
			--api-key --token -password --db-pass _authToken`,
		false: `max_tokens maxTokens MAX_TOKENS progressToken nextPageToken NextToken continuation_token input_tokens
			tokenizer token_type token_count TOKEN_FILE token_url token_env author authors authority AUTH_MODE
			SSH_AUTH_SOCK require_auth keyword keywords key keys KEY issue_key projectKey JIRA_PROJECT_KEY sort_key
			PUBLIC_KEY monkey hotkey PWD OLDPWD PATH HOME DEBUG bypass passenger compass first_pass pattern secretary
			AWS_ACCESS_KEY_ID secretName --password-stdin --key-file Content-Type Accept _ 1`,
	} {
		for name := range strings.FieldsSeq(names) {
			if LooksSecret(name) != want {
				t.Errorf("LooksSecret(%q) = %v", name, !want)
			}
		}
	}
}

func TestLooksSecretDoesNotAllocate(t *testing.T) {
	name := strings.Repeat("long", 20) + "password_forMyAPIKey"
	if n := testing.AllocsPerRun(10, func() { LooksSecret(name) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
