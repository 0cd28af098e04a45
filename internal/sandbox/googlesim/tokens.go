package googlesim

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

// signingKey is behind every service-account key, since making one is slow.
var signingKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err) // Only a broken source of randomness can cause this.
	}
	return key
})

// Key returns the JSON key of a service account, which gets its tokens from the
// simulator for as long as the account exists. A new account may do anything.
func (s *Sim) Key(email string) string {
	s.ensureAccount(email)
	private := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(signingKey())})
	return string(jsonResponse(http.StatusOK, object{
		"type": "service_account", "project_id": DefaultProject, "client_email": email, "client_id": "100000000000000000001",
		"private_key_id": "simulated", "private_key": string(private), "token_uri": s.URL + "/oauth2/token",
	}).body)
}

// UserCredentials is like Key, in the form that gcloud saves a user's login in.
func (s *Sim) UserCredentials(email string) string {
	s.ensureAccount(email)
	return string(jsonResponse(http.StatusOK, object{
		"type": "authorized_user", "client_id": "simulated", "client_secret": "simulated",
		"refresh_token": refreshPrefix + email, "token_uri": s.URL + "/oauth2/token",
	}).body)
}

const refreshPrefix = "simulated-refresh-token-"

func (s *Sim) ensureAccount(email string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if account := (Account{Email: email}); s.world.entries[account.ID()] == nil {
		s.world.put(account)
	}
}

func tokenRoutes() []route {
	return []route{
		on("oauth2", "POST /token", "", exchangeToken),
		on("iamcredentials", "POST /v1/projects/-/serviceAccounts/{email}:generateAccessToken", "", impersonate),
	}
}

func (w *world) issue(email string, scopes []string) (Token, time.Duration) {
	const life = time.Hour
	token := Token{Value: "simulated-" + rand.Text(), Account: email, Expires: time.Now().Add(life), Scopes: scopes}
	w.put(token)
	return token, life
}

func exchangeToken(c *call) (object, *apiError) {
	form, err := url.ParseQuery(c.Body)
	if err != nil {
		return nil, invalidGrant("The request is not a form.")
	}
	email, scopes := strings.TrimPrefix(form.Get("refresh_token"), refreshPrefix), []string(nil)
	if form.Get("grant_type") != "refresh_token" {
		claims, ok := verify(form.Get("assertion"))
		if !ok {
			return nil, invalidGrant("Invalid JWT Signature.")
		}
		email, scopes = claims.Iss, strings.Split(claims.Scope, " ")
	}
	if c.entries[Account{Email: email}.ID()] == nil {
		return nil, invalidGrant("Invalid grant: account not found")
	}
	token, life := c.issue(email, scopes)
	return object{"access_token": token.Value, "token_type": "Bearer", "expires_in": max(1, int(life.Seconds()))}, nil
}

func invalidGrant(description string) *apiError {
	return &apiError{code: http.StatusBadRequest, body: object{"error": "invalid_grant", "error_description": description}}
}

type jwtClaims struct{ Iss, Scope string }

func verify(jwt string) (claims jwtClaims, ok bool) {
	parts := strings.Split(jwt, ".")
	if len(parts) != 3 {
		return claims, false
	}
	digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	signature, err := base64.RawURLEncoding.DecodeString(parts[2])
	if err != nil || rsa.VerifyPKCS1v15(&signingKey().PublicKey, crypto.SHA256, digest[:], signature) != nil {
		return claims, false
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	ok = err == nil && json.Unmarshal(payload, &claims) == nil
	return claims, ok
}

// impersonate issues a token if each account in the chain may act as the next.
func impersonate(c *call) (object, *apiError) {
	body, err := decode[struct{ Delegates, Scope []string }](c)
	if err != nil {
		return nil, err
	}
	if len(body.Scope) == 0 {
		return nil, badRequest("badRequest", "Scope required.")
	}
	for _, delegate := range body.Delegates {
		if !strings.HasPrefix(delegate, "projects/-/serviceAccounts/") {
			return nil, badRequest("badRequest", "Request contains an invalid argument.")
		}
	}
	const permission = "iam.serviceAccounts.getAccessToken"
	actor := c.account
	for _, email := range append(each(body.Delegates, lastSegment), c.args["email"]) {
		id := Account{Email: email}.ID()
		next, ok := find[Account](c.world, id)
		if !ok || !actor.holds(permission, id) {
			return nil, permissionDenied(c.Service, permission, "projects/-/"+id)
		}
		actor = next
	}
	token, _ := c.issue(actor.Email, body.Scope)
	return object{"accessToken": token.Value, "expireTime": token.Expires.UTC().Format(time.RFC3339)}, nil
}
