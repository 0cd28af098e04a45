package track

import (
	"context"
	"slices"

	"terraform-provider-readiness/internal/kube"
)

// A cluster can be rebuilt, or restored from a backup, during a wait. It accepts a watch from one of the old cluster's
// versions, and sends nothing until it has reached that version.

const versionWentBack = "the cluster's resource version went back, as it does when a cluster is rebuilt or restored"

// startAfresh forgets every object and closes every watch.
func (s *Set[V]) startAfresh(gap string) {
	s.history = History[V]{Gap: gap}
	for _, k := range s.kinds {
		if k.batches != nil {
			k.planBatches(k.resource)
		}
		for _, b := range k.batches {
			b.err = k.err
		}
	}
	s.registrations.close()
}

// noticeOtherCluster starts afresh if the client now connects to another address, or trusts another authority.
func (s *Set[V]) noticeOtherCluster() {
	cluster := s.client.Cluster()
	if cluster == "" {
		return
	}
	if s.cluster != "" && s.cluster != cluster {
		s.startAfresh("the connection now leads to another cluster")
	}
	s.cluster = cluster
}

// noticeLowerVersion starts afresh if the server has not reached the version at which a watch has just ended.
func (s *Set[V]) noticeLowerVersion(ctx context.Context) error {
	for _, k := range s.kinds {
		at := slices.IndexFunc(k.streams, func(stream *stream) bool { return stream.canResume() || stream.state == broken })
		if k.err != nil || at < 0 || k.streams[at].version == "" {
			continue
		}
		version, err := s.client.CurrentVersion(ctx, k.resource, k.streams[at].selection.Namespace)
		if kube.IsOutage(err) {
			return err
		}
		if isLower(version, k.streams[at].version) {
			s.startAfresh(versionWentBack)
			break
		}
	}
	return nil
}
