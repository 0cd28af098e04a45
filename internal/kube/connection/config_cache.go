package connection

import (
	"reflect"
	"sync"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// configCache keeps the last result of restConfig. A Source is asked for its settings for every request,
// and client-go takes longer to merge them than the relay takes to forward a request.
type configCache struct {
	mu      sync.Mutex
	cluster *clientcmdapi.Cluster
	user    *clientcmdapi.AuthInfo
	config  *rest.Config
}

// restConfig returns a config whose fields the caller may replace. The cache keeps cluster and user.
func (c *configCache) restConfig(cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) (*rest.Config, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !reflect.DeepEqual(cluster, c.cluster) || !reflect.DeepEqual(user, c.user) {
		config, err := restConfig(cluster.DeepCopy(), user.DeepCopy())
		if err != nil {
			return nil, err
		}
		c.cluster = cluster
		c.user = user
		c.config = config
	}
	// rest.CopyConfig would write to the ExecProvider that the copies share.
	config := *c.config
	config.ExecProvider = config.ExecProvider.DeepCopy()
	return &config, nil
}
