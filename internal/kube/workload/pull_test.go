package workload

import "testing"

func TestWhatARuntimeSaysOfAnImage(t *testing.T) {
	const (
		image      = "registry.example.com/shop/web:2"
		containerd = `failed to pull and unpack image "` + image + `": `
		resolve    = containerd + `failed to resolve reference "` + image + `": `
		crio       = "initializing source docker://" + image + ": "
		manifest   = "reading manifest 2 in registry.example.com/shop/web: "
	)
	for message, want := range map[string]pullError{
		"rpc error: code = NotFound desc = " + resolve + image + ": not found": noSuchImage,
		containerd + "failed to resolve image: " + image + ": not found":       noSuchImage,
		// The kubelet tries each credential, and then none.
		"[" + resolve + image + ": not found, " + resolve + "failed to authorize: 401 Unauthorized]": noSuchImage,
		crio + manifest + "manifest unknown":                                                               noSuchImage,
		crio + manifest + "name unknown: The repository does not exist in the registry":                    noSuchImage,
		crio + manifest + "unknown: artifact shop/web:2 not found":                                         noSuchImage,
		crio + manifest + "unknown: Tag 2 was deleted or has expired":                                      noSuchImage,
		"Error response from daemon: manifest for " + image + " not found":                                 noSuchImage,
		resolve + "pull access denied, repository does not exist or may require authorization":             mayRecover,
		resolve + "failed to authorize: failed to fetch oauth token: unexpected status: 403 Forbidden":     mayRecover,
		resolve + "failed to authorize: failed to fetch anonymous token: unexpected status: 404 Not Found": mayRecover,
		resolve + "failed to do request: dial tcp: lookup registry.example.com: no such host":              mayRecover,
		resolve + "429 Too Many Requests":                                                                  mayRecover,
		containerd + "no match for platform in manifest: not found":                                        mayRecover,
		containerd + "failed to copy: could not fetch content descriptor sha256:ab from remote: not found": mayRecover,
		crio + manifest + "unauthorized: access to the requested resource is not authorized":               mayRecover,
		crio + "(Mirrors also failed: [mirror: " + manifest + "manifest unknown]): " + image + ": timeout": mayRecover,
	} {
		if got := pullErrorOf("ErrImagePull", message); got != want {
			t.Errorf("got %d, want %d for %s", got, want, message)
		}
		if got := pullErrorOf("ImagePullBackOff", `Back-off pulling image "`+image+`": ErrImagePull: `+message); got != want {
			t.Errorf("got %d, want %d during the back-off after %s", got, want, message)
		}
	}
	for reason, want := range map[string]pullError{"InvalidImageName": invalidName, "ImagePullBackOff": untold, "CrashLoopBackOff": noPullError, "ErrImageNeverPull": noPullError} {
		if got := pullErrorOf(reason, `Back-off pulling image "`+image+`"`); got != want {
			t.Errorf("got %d, want %d for %s", got, want, reason)
		}
	}
}
