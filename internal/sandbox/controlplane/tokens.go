package controlplane

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"
)

// AdminGroup is the group whose members have every permission.
const AdminGroup = "system:masters"

// AddToken has the server accept a bearer token, at once, as this user in these groups.
// To have a token stop working, refuse it in a Front.
func (cp *ControlPlane) AddToken(token, user string, groups ...string) {
	cp.tokens.mu.Lock()
	defer cp.tokens.mu.Unlock()
	cp.tokens.users[token] = userInfo{Username: user, Groups: groups}
}

// User returns a connection with a new token for this user, who has no permissions until a
// binding names them or one of the groups.
func (cp *ControlPlane) User(name string, groups ...string) Connection {
	connection := cp.Connection
	connection.Token = "user-" + rand.Text()
	cp.AddToken(connection.Token, name, groups...)
	return connection
}

// tokenReviewer is the API server's authentication webhook. Unlike a token file, it can change
// while the server runs.
type tokenReviewer struct {
	server *httptest.Server
	mu     sync.Mutex
	users  map[string]userInfo
}

type userInfo struct {
	Username string   `json:"username"`
	Groups   []string `json:"groups"`
}

func newTokenReviewer() *tokenReviewer {
	r := &tokenReviewer{users: map[string]userInfo{}}
	r.server = httptest.NewServer(r)
	return r
}

func (r *tokenReviewer) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var review struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Spec       struct {
			Token string `json:"token"`
		} `json:"spec"`
		Status struct {
			Authenticated bool     `json:"authenticated"`
			User          userInfo `json:"user"`
		} `json:"status"`
	}
	if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.mu.Lock()
	review.Status.User, review.Status.Authenticated = r.users[review.Spec.Token]
	r.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review) // It fails only if the API server has gone.
}
