package status

import "strings"

// What the API server does to fields between a manifest and the stored object, by field name.
var (
	// listKeys are the fields that identify a list's items, in order of preference.
	listKeys = []string{"mountPath", "devicePath", "containerPort", "port", "name", "ip", "topologyKey"}

	// bookkeeping are annotations that an exported manifest carries and that Kubernetes rewrites.
	bookkeeping = set(`kubectl.kubernetes.io/last-applied-configuration deployment.kubernetes.io/revision
		deprecated.daemonset.template.generation`)

	// stringMaps hold users' own keys, so an empty value in them is stored like any other.
	stringMaps = set(`labels annotations data binaryData matchLabels selector nodeSelector parameters`)

	// quantityMaps hold quantities, and quantityFields are quantities. The server respells them.
	quantityMaps   = set(`limits requests hard capacity max min default defaultRequest maxLimitRequestRatio overhead podFixed`)
	quantityFields = set(`sizeLimit averageValue divisor tolerance`)

	// droppedWhenZero are the numbers and booleans that are left out when 0 or false. The others
	// are stored, and mean something other than their absence does.
	droppedWhenZero = set(`hostNetwork hostPID hostIPC hostPort readOnly stdin stdinOnce tty paused unschedulable
		publishNotReadyAddresses initialDelaySeconds minReadySeconds globalDefault partition
		preserveUnknownFields deprecated priority nullable uniqueItems exclusiveMinimum exclusiveMaximum
		x-kubernetes-embedded-resource x-kubernetes-int-or-string insecureSkipTLSVerify`)

	// keptWhenEmpty are the strings and mappings whose being there, even empty, means something.
	keptWhenEmpty = set(`storageClassName emptyDir status namespaceSelector podSelector`)

	// filledIn are given a value by the server or a controller if the manifest leaves them empty.
	filledIn = set(`clusterIP clusterIPs ipFamilies nodePort healthCheckNodePort targetPort protocol type
		sessionAffinity externalTrafficPolicy imagePullPolicy restartPolicy dnsPolicy schedulerName
		terminationMessagePath terminationMessagePolicy serviceAccountName serviceAccount nodeName volumeName
		timeoutSeconds periodSeconds successThreshold failureThreshold scheme apiGroup policyTypes secrets`)
)

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}
