package kube

import (
	"k8s.io/client-go/rest"

	"terraform-provider-readiness/internal/wait"
)

// SameSettings reports whether a connection made for one config of a Source will do for another.
func SameSettings(a, b *rest.Config) bool { return fingerprint(a) == fingerprint(b) }

// JudgeAnswer returns what an answer that is not a success means, for those who do not use a Client.
func JudgeAnswer(host, path string, code int, body []byte) wait.Verdict {
	return judgeStatus(host, path, statusError(code, body).ErrStatus, false)
}
