package scan

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/scan/config"
)

// access says how a gate reaches its target. It uses the same settings as the target's provider.
type access struct {
	// via is a resource whose Kubernetes provider connects as the gate must.
	via *node
	// kubernetes holds the lines of the gate's own kubernetes block, if its rule knows them.
	kubernetes []string
	// google is a resource whose Google provider has the credentials that the gate needs. The default is the first target.
	google *node
	// needsProject is true if the gate names no project, and so uses the provider's.
	needsProject bool
	// settings are what provider "readiness" must have. connect sets them.
	settings []setting
}

// setting is a nested block of provider "readiness", carried over from another provider's block.
type setting struct {
	// home is the provider "readiness" block that gets it, or else the block after which a new one goes.
	home           *node
	alias, section string
	lines          []string
	// essential are the lines without which the gate would use another identity, project or cluster.
	essential []string
	// reads are the nodes that the lines refer to.
	reads []*node
}

var (
	usesKubernetes = pattern(`^(kube_|helm_|gke_neg)`)
	usesGoogle     = pattern(`^(google_|gke_|sql_|network_|backend_|compute_)`)
	isGKEOrLookup  = is(`(data\.)?google_container_cluster`)

	googleIdentity = strings.Fields("credentials access_token impersonate_service_account impersonate_service_account_delegates universe_domain")
	googleOther    = strings.Fields("project region zone billing_project user_project_override request_reason compute_custom_endpoint " +
		"container_custom_endpoint iam_custom_endpoint iam_credentials_custom_endpoint resource_manager_custom_endpoint " +
		"resource_manager_v3_custom_endpoint service_networking_custom_endpoint service_usage_custom_endpoint sql_custom_endpoint")
	kubernetesArguments = strings.Fields("host token cluster_ca_certificate client_certificate client_key insecure tls_server_name proxy_url " +
		"config_path config_paths config_raw config_command config_context config_context_auth_info config_context_cluster " +
		"exec api_version command args env gke cluster location project endpoint")
)

// connect works out the gate's connection. It returns the gate's provider argument and its kubernetes block, if it needs them.
func (g *gate) connect() (provider string, block []string) {
	if usesKubernetes().MatchString(g.kind) && g.kubernetes == nil {
		g.connectToKubernetes()
	}
	lines := slices.Clone(g.kubernetes)
	for _, s := range g.settings {
		lines = append(lines, s.lines...)
	}
	if usesGoogle().MatchString(g.kind) || slices.Contains(lines, "gke {") {
		g.connectToGoogle()
	}
	if len(g.kubernetes) > 0 {
		block = slices.Concat([]string{"kubernetes {"}, g.kubernetes, []string{"}"})
	}
	if len(g.settings) == 0 {
		return "", block
	}
	alias := cmp.Or(g.settings[0].alias, g.settings[len(g.settings)-1].alias)
	for i := range g.settings {
		g.settings[i].alias = alias
		if g.settings[i].home.In != g.settings[0].home.In || alias != "" && g.settings[i].home.In != g.at.In {
			g.refuse("the providers that the gate takes its settings from are in different modules")
		}
		if slices.ContainsFunc(g.settings[i].lines, func(line string) bool { return strings.Contains(line, placeholder) }) {
			g.refuse(hasPlaceholder)
		}
	}
	if alias != "" {
		provider = "provider = readiness." + alias
	}
	return provider, block
}

// providerOf returns the block of a provider as a resource uses it, or as a module passes it on.
func providerOf(n *node, name string) *node {
	if n.Provider != nil && strings.HasPrefix(n.Provider.Name, name) {
		return n.Provider
	}
	return n.In.Provider(cmp.Or(n.Keyword("providers", name), name))
}

// newSetting starts a setting that is carried over from a provider block.
func (g *gate) newSetting(section string, source *node) setting {
	s := setting{home: source, section: section}
	alias := source.Keyword("alias")
	if source.Name == "google-beta" && source.In.Provider("google") != nil {
		alias = cmp.Or(alias, "beta")
	}
	if source.In == g.at.In {
		s.alias = alias
	} else if alias != "" {
		g.needsReview(`provider "readiness" gets the settings of ` + source.Address + ", which only some modules use")
	}
	if existing := g.at.In.Provider("readiness"); existing != nil && s.alias == "" {
		s.home = existing
	}
	return s
}

// carry adds an argument of another provider to a setting. A secret that is written out becomes the placeholder.
func (s *setting) carry(name string, v config.Value, essential bool) {
	text, _ := v.Source(s.home.In)
	literal, _ := v.Literal()
	isSecret := slices.Contains([]string{"token", "access_token", "client_key", "config_raw"}, name) && literal != "" && strings.HasPrefix(text, `"`)
	if text == "" || isSecret || strings.Contains(text, "<<") || strings.Contains(text, "PRIVATE KEY") || hasSecret(text) {
		text = quote(placeholder)
	}
	s.lines = append(s.lines, name+" = "+text)
	s.reads = append(s.reads, v.Trace().Nodes...)
	if essential {
		s.essential = append(s.essential, name+" = "+text)
	}
}

func (g *gate) connectToGoogle() {
	user := cmp.Or(g.google, first(g.targets), g.at)
	source := cmp.Or(providerOf(user, "google"), providerOf(user, "google-beta"))
	if source == nil {
		return
	}
	essential := googleIdentity
	if g.needsProject {
		essential = append([]string{"project"}, essential...)
	}
	if usual := g.at.In.Provider("google"); usual != nil && !slices.ContainsFunc(essential, func(name string) bool {
		return usual.Get(name).Identity() != source.Get(name).Identity()
	}) {
		source = usual
	}
	s := g.newSetting("google", source)
	for _, name := range slices.Concat(googleOther, googleIdentity) {
		// A value that comes from a resource would put every gate after that resource.
		if v := source.Get(name); v.IsSet() && (slices.Contains(essential, name) || v.PlainSource(s.home.In) != "") {
			s.carry(name, v, slices.Contains(essential, name))
		}
	}
	if source.Get("external_credentials").IsWritten() {
		g.refuse(source.Address + " has external_credentials, which fix does not copy")
	}
	if len(s.lines) > 0 {
		g.settings = append(g.settings, s)
	}
}

// setProject sets the gate's project to a value, or else to that of a resource's provider.
func (g *gate) setProject(v config.Value, user *node) *gate {
	if provider := providerOf(user, "google"); !v.IsSet() && provider != nil && provider.In == g.at.In {
		v = provider.Get("project")
	}
	g.needsProject = !v.IsSet()
	return g.setIf("project", v)
}

// connectionOf returns the arguments with which a kubernetes, kubectl or helm provider connects.
func connectionOf(provider *node) config.Value {
	if provider.Name == "helm" {
		return provider.Get("kubernetes").Resolved()
	}
	return provider.Get()
}

// kubernetesProviderOf returns the provider block that a Kubernetes resource uses, or the one that a module would.
func kubernetesProviderOf(n *node) *node {
	if isKubernetesOrLookup(n) {
		return n.Provider
	}
	return cmp.Or(providerOf(n, "kubernetes"), providerOf(n, "helm"), providerOf(n, "kubectl"))
}

// sourceOf returns the nearest node of some kind from which a provider takes its settings, or nil.
func sourceOf(provider *node, matches func(*node) bool) *node {
	return first(filter(config.Walk(func(n *node) []*node { return n.Refs }, matches, provider), matches))
}

func (g *gate) connectToKubernetes() {
	via := cmp.Or(g.via, first(filter(g.targets, isKubernetes)), g.at)
	provider := kubernetesProviderOf(via)
	existing := g.at.In.Provider("readiness")
	if existing != nil && existing.Get("kubernetes").IsSet() && usesOneCluster(g.at.In.Root, provider) {
		return
	}
	if !isKubernetesOrLookup(via) {
		g.needsReview("the files do not show for certain which cluster the gate has to check")
	}
	if provider == nil || len(connectionOf(provider).Arguments()) == 0 {
		if clusters := filter(before(via), isGKE); len(clusters) != 1 || !g.connectToGKE(clusters[0], config.Value{}) {
			g.needsReview(`the gate needs a kubernetes block in provider "readiness", or the KUBE_* variables`)
		}
		return
	}
	settings := connectionOf(provider)
	s := g.newSetting("kubernetes", provider)
	if relay := sourceOf(provider, isRelay); relay != nil {
		settings = relay.Get("kubernetes")
	} else if cluster := sourceOf(provider, func(n *node) bool { return isCluster(n) || isGKEOrLookup(n) }); cluster != nil {
		if isGKEOrLookup(cluster) && g.connectToGKE(cluster, settings) {
			return
		}
		// A provider that is fed from a cluster makes a cycle with any gate that comes before that cluster.
		if plain := g.plainConnection(cluster, settings, s.home.In); isCluster(cluster) && !strings.Contains(strings.Join(plain, ""), placeholder) {
			s.lines = plain
			s.essential = plain
			g.needsReview(commandCaveats(cluster)...)
		}
	}
	if s.lines == nil {
		g.carryConnection(&s, settings)
	}
	if google := g.at.In.Provider("google"); google != nil && google.In != s.home.In && s.home.Name != "readiness" {
		g.refuse("the providers that gates take their settings from are in different modules")
	}
	if len(s.lines) > 0 {
		g.settings = append(g.settings, s)
	}
}

func (g *gate) carryConnection(s *setting, settings config.Value) {
	for _, argument := range settings.Arguments() {
		switch name := argument.Name; {
		case name == "dynamic" || name == "username" || (name == "exec" || name == "gke") && argument.Value.Resolved().Arguments() == nil:
			s.lines = append(s.lines, "# "+placeholder+": the provider's "+name+" cannot be copied.")
		case name == "exec" || name == "gke":
			s.lines = append(s.lines, name+" {")
			g.carryConnection(s, argument.Value.Resolved())
			s.lines = append(s.lines, "}")
		case slices.Contains(kubernetesArguments, name) && argument.Value.Text() != `""`:
			s.carry(name, argument.Value, true)
		}
	}
}

// connectToGKE gives the gate a gke block, if its module can refer to the cluster. settings are those of the cluster's provider.
func (g *gate) connectToGKE(cluster *node, settings config.Value) bool {
	id := g.ref(cluster, "id")
	if id == "" {
		return false
	}
	g.google = cluster
	if proxy := settings.Get("proxy_url"); proxy.IsSet() && proxy.Text() != `""` {
		g.kubernetes = append(g.kubernetes, "proxy_url = "+cmp.Or(g.copy(proxy), quote(placeholder)))
	}
	g.kubernetes = slices.Concat(g.kubernetes, []string{"gke {", "cluster = " + id}, endpointOf(settings), []string{"}"})
	return true
}

// endpointOf returns the endpoint argument that makes a gate reach a GKE cluster where a provider does.
func endpointOf(settings config.Value) []string {
	host := settings.Get("host").Trace().Text
	for _, known := range [][2]string{{"connectgateway", "connect_gateway"}, {"dns_endpoint", "dns"}, {"endpoint_dns", "dns"}, {".private_endpoint", "private"}} {
		if strings.Contains(host, known[0]) && !strings.Contains(host, "?") {
			return []string{"endpoint = " + quote(known[1])}
		}
	}
	return nil
}

// argumentOf returns an argument of a provider block, which may be nil.
func argumentOf(provider *node, path ...string) config.Value {
	if provider == nil {
		return config.Value{}
	}
	return provider.Get(path...)
}

// usesOneCluster reports whether all Kubernetes providers of a root connect to the same cluster as provider, which may be nil.
func usesOneCluster(r *config.Root, provider *node) bool {
	describe := func(n *node) string {
		if n == nil {
			return ""
		}
		if source := sourceOf(n, func(n *node) bool { return isRelay(n) || isCluster(n) || isGKEOrLookup(n) }); source != nil {
			return fullAddress(source)
		}
		settings := connectionOf(n)
		return settings.Get("host").Identity() + settings.Get("config_path").Identity() + settings.Get("config_context").Identity()
	}
	own := describe(provider)
	return !slices.ContainsFunc(r.Providers, func(n *node) bool { return isKubernetesProvider(n) && describe(n) != own })
}

// hasSeveral reports whether a root has more than one block for any of the named providers.
func hasSeveral(r *config.Root, names ...string) bool {
	seen := map[string]bool{}
	for _, n := range r.Providers {
		if slices.Contains(names, n.Name) && seen[n.Name] {
			return true
		}
		seen[n.Name] = true
	}
	return false
}
