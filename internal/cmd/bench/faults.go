package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/tools"
)

// faultLength is how long the server or the CRD is missing once every wait has begun.
const faultLength = 5 * time.Second

// fault puts every waiter through one kind of failure, and returns their outcomes in order.
type fault struct {
	name string
	// cluster returns the control plane to run on.
	cluster func() (*cluster, error)
	run     func(*cluster) ([]outcome, error)
}

func (l *lab) faults() []fault {
	// A fault that kills the API server needs one of its own.
	own, shared := l.cluster, sync.OnceValues(l.cluster)
	all := []fault{
		{"down at start", own, downAtStart},
		{"late CRD", shared, lateDefinition},
		{"stalled rollout", shared, stalledRollout},
		{"stale status", shared, staleStatus},
		{"restart", own, restartMidWait},
	}
	if !tools.HasControllers {
		return all
	}
	withControllers := sync.OnceValues(func() (*cluster, error) {
		return l.clusterWith(controlplane.Options{Audit: true, Controllers: true})
	})
	return append(all,
		fault{"rollback", withControllers, rollback},
		fault{"crash loop", withControllers, crashLoop},
		fault{"self-deleting Job", withControllers, selfDeletingJob},
	)
}

func faults(l *lab) ([]figure, error) {
	allFaults := l.faults()
	outcomes := make([][]outcome, len(allFaults))
	var group errgroup.Group
	for i, f := range allFaults {
		group.Go(func() error {
			c, err := f.cluster()
			if err != nil {
				return err
			}
			if outcomes[i], err = f.run(c); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	losses := make([][]string, len(waiters))
	for w := range waiters {
		for i, f := range allFaults {
			if outcomes[i][w] != survived {
				losses[w] = append(losses[w], fmt.Sprintf("%s: %s", f.name, outcomes[i][w]))
			}
		}
	}
	detail := byWaiter(func(w int) string {
		if len(losses[w]) == 0 {
			return "0"
		}
		return fmt.Sprintf("%d (%s)", len(losses[w]), strings.Join(losses[w], "; "))
	})
	return []figure{{"faults", float64(len(losses[0])), fmt.Sprintf("of %d: %s", len(allFaults), detail)}}, l.ctx.Err()
}

// forEach does something for all items at once, and returns the results in order.
func forEach[Item, Result any](items []Item, do func(Item) (Result, error)) ([]Result, error) {
	results := make([]Result, len(items))
	var group errgroup.Group
	for i, item := range items {
		group.Go(func() (err error) {
			results[i], err = do(item)
			return err
		})
	}
	return results, group.Wait()
}

// beginAll starts the attempts, and returns a while after each has begun to wait or has failed.
func beginAll(attempts []*attempt) error {
	_, err := forEach(attempts, func(a *attempt) (struct{}, error) {
		if err := a.begin(); err != nil {
			return struct{}{}, err
		}
		_, _ = a.awaitEvent(started, 0) // A run that has ended is judged later.
		a.lab.sleep(faultLength)
		return struct{}{}, nil
	})
	return err
}

// makeReady makes the object ready at a generation, as soon as it exists, and judges the attempt.
func (a *attempt) makeReady(generation int) (outcome, error) {
	if a.Ended() && a.Outcome().ExitCode == 0 {
		return passedEarly, nil
	}
	// A waiter that makes its object may be backing off, for 45 s at most.
	for deadline := time.Now().Add(2 * endLimit); !a.Ended() && time.Now().Before(deadline); a.lab.sleep(100 * time.Millisecond) {
		if a.cluster.markReady(a.task.objects, 0, generation) == nil {
			break
		}
	}
	return a.outcome(), a.lab.ctx.Err()
}

func makeAllReady(attempts []*attempt) ([]outcome, error) {
	return forEach(attempts, func(a *attempt) (outcome, error) { return a.makeReady(1) })
}

func downAtStart(c *cluster) ([]outcome, error) {
	attempts, err := forEach(waiters, func(w waiter) (*attempt, error) { return c.attempt(w, one(widgets)) })
	if err != nil {
		return nil, err
	}
	c.Kill()
	if err := beginAll(attempts); err != nil {
		return nil, err
	}
	if err := c.Start(c.lab.ctx); err != nil {
		return nil, err
	}
	return makeAllReady(attempts)
}

func restartMidWait(c *cluster) ([]outcome, error) {
	attempts, err := forEach(waiters, func(w waiter) (*attempt, error) { return c.waiting(w, one(widgets)) })
	if err != nil {
		return nil, err
	}
	c.Kill()
	c.lab.sleep(faultLength)
	if err := c.Start(c.lab.ctx); err != nil {
		return nil, err
	}
	return makeAllReady(attempts)
}

func lateDefinition(c *cluster) ([]outcome, error) {
	t := one(customKind("late.example.com"))
	t.late = true
	attempts, err := forEach(waiters, func(w waiter) (*attempt, error) { return c.attempt(w, t) })
	if err != nil {
		return nil, err
	}
	if err := beginAll(attempts); err != nil {
		return nil, err
	}
	if err := c.put("", t.definition()); err != nil {
		return nil, err
	}
	for _, a := range attempts {
		if !a.waiter.creates {
			if err := c.create(a.task.objects); err != nil {
				return nil, err
			}
		}
	}
	return makeAllReady(attempts)
}

// stalledRollout is survived by failing, with an error that names the progress deadline.
func stalledRollout(c *cluster) ([]outcome, error) {
	t := one(deployments)
	t.rollout = true
	return forEach(waiters, func(w waiter) (outcome, error) {
		a, err := c.waiting(w, t)
		if err != nil {
			return "", err
		}
		err = c.Client.PatchStatus(c.lab.ctx, a.task.ref(0), `{observedGeneration: 1, replicas: 1, updatedReplicas: 1, conditions: [
			{type: Available, status: "False"}, {type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}`)
		result := a.outcome()
		if result == survived {
			return passedEarly, err
		}
		said := strings.ToLower(fmt.Sprint(a.Outcome().Errors))
		if slices.ContainsFunc([]string{"progressdeadlineexceeded", "progress deadline"}, func(name string) bool { return strings.Contains(said, name) }) {
			return survived, err
		}
		return result, err
	})
}

func staleStatus(c *cluster) ([]outcome, error) {
	return forEach(waiters, func(w waiter) (outcome, error) {
		a, err := c.waiting(w, one(widgets))
		if err != nil {
			return "", err
		}
		if err := c.markStale(a.task.objects, 0); err != nil {
			return "", err
		}
		c.lab.sleep(2 * faultLength)
		return a.makeReady(2)
	})
}
