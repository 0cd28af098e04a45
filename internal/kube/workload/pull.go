package workload

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/kube"
)

// pullError is why an image could not be pulled. A higher one is more certain to last.
type pullError int

const (
	noPullError pullError = iota
	// untold is for a kubelet before 1.32, which does not repeat the error while it backs off.
	untold
	// mayRecover is anything that often passes: a denial, a rate limit, a registry that is down.
	mayRecover
	noSuchImage
	invalidName
)

// noSuchImageText matches how containerd, CRI-O and Docker report a registry's 404 for a tag, a digest or a repository.
// containerd's "not found" for a missing layer or platform does not match.
var noSuchImageText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(reference|image)( "[^"]*")?: (\S+: )?not found|manifest unknown|name unknown|manifest for \S+ not found|` +
		`reading manifest \S+ in \S+: unknown: .*(not found|was deleted or has expired)`)
})

// mirrorErrors matches what CRI-O adds about mirrors. Those may lack an image that the registry has.
var mirrorErrors = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\(Mirrors also failed: .*\]\)`) })

// pullErrorOf reads the reason and the message of a waiting container.
func pullErrorOf(reason, message string) pullError {
	switch {
	case reason == "InvalidImageName":
		return invalidName
	case reason != "ErrImagePull" && reason != "ImagePullBackOff":
		return noPullError
	case noSuchImageText().MatchString(mirrorErrors().ReplaceAllString(message, "")):
		return noSuchImage
	case reason == "ImagePullBackOff" && !strings.Contains(message, `": `):
		return untold
	default:
		return mayRecover
	}
}

// failedPull is one container's failure to get its image.
type failedPull struct {
	container, image string
	// reason and message are the kubelet's.
	reason, message string
	err             pullError
}

// failedPulls returns the failures of a Pod's containers.
func failedPulls(pod *unstructured.Unstructured) []failedPull {
	var pulls []failedPull
	images := imagesOf(pod.Object, "spec")
	for _, container := range slices.Concat(kube.MapsAt(pod.Object, "status", "initContainerStatuses"), kube.MapsAt(pod.Object, "status", "containerStatuses")) {
		pull := failedPull{
			container: kube.StringAt(container, "name"),
			image:     kube.StringAt(container, "image"),
			reason:    kube.StringAt(container, "state", "waiting", "reason"),
			message:   kube.StringAt(container, "state", "waiting", "message"),
		}
		pull.err = pullErrorOf(pull.reason, pull.message)
		// A Pod's image can be corrected in place, and the status is then about the old one for a moment.
		if pull.err != noPullError && pull.image == images[pull.container] {
			pulls = append(pulls, pull)
		}
	}
	return pulls
}
