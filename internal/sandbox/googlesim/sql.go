package googlesim

import (
	"cmp"
	"net/http"
	"slices"
)

const (
	sqlRoot = "https://sqladmin.googleapis.com/sql/v1beta4/"
	sqlPath = "/(?:v1|sql/v1beta4)/projects/{project}"
)

// SQLInstance is a Cloud SQL instance, in DefaultRegion unless it says.
type SQLInstance struct {
	Project, Region, Name string
	// State is RUNNABLE if empty.
	State string
	// ActivationPolicy is ALWAYS if empty, and NEVER for a stopped instance.
	ActivationPolicy  string
	SuspensionReasons []string
	// Network is its private network.
	Network                         string
	PrivateIP, PublicIP, OutgoingIP string
}

// ID implements Resource.
func (i SQLInstance) ID() string { return projectPath(i.Project) + "/instances/" + i.Name }

// SQLOperation is a Cloud SQL operation. It outlives its instance.
type SQLOperation struct {
	Project, Name string
	// Instance is the name of its target.
	Instance string
	// Type is as in CREATE or BACKUP_VOLUME.
	Type string
	// Status is DONE if empty.
	Status           string
	ErrorCode, Error string
}

// ID implements Resource.
func (o SQLOperation) ID() string { return projectPath(o.Project) + "/operations/" + o.Name }

func sqlRoutes() []route {
	return []route{
		on("sqladmin", "GET "+sqlPath+"/instances", "cloudsql.instances.list", listSQLInstances),
		on("sqladmin", "GET "+sqlPath+"/instances/{name}", "cloudsql.instances.get", getSQLInstance),
		on("sqladmin", "GET "+sqlPath+"/operations", "cloudsql.instances.get", listSQLOperations),
		on("sqladmin", "GET "+sqlPath+"/operations/{name}", "cloudsql.instances.get", getSQLOperation),
	}
}

func (c *call) sqlInstance() (SQLInstance, *apiError) {
	i, ok := find[SQLInstance](c.world, SQLInstance{Project: c.project, Name: c.args["name"]}.ID())
	if !ok {
		return i, refusal(http.StatusNotFound, "instanceDoesNotExist", "The Cloud SQL instance does not exist.")
	}
	return i, nil
}

func getSQLInstance(c *call) (object, *apiError) {
	i, err := c.sqlInstance()
	if err != nil {
		return nil, err
	}
	return c.renderSQLInstance(i), nil
}

func listSQLInstances(c *call) (object, *apiError) {
	page, next, err := paginate(c, all[SQLInstance](c.world, projectPath(c.project)+"/"), "maxResults", 500)
	return object{"items": each(page, c.renderSQLInstance), "nextPageToken": next}, err
}

func (c *call) renderSQLInstance(i SQLInstance) object {
	region := cmp.Or(i.Region, DefaultRegion)
	addresses := slices.DeleteFunc([]object{
		{"type": "OUTGOING", "ipAddress": i.OutgoingIP},
		{"type": "PRIMARY", "ipAddress": i.PublicIP},
		{"type": "PRIVATE", "ipAddress": i.PrivateIP},
	}, func(address object) bool { return address["ipAddress"] == "" })
	return merge(object{"settings": object{"settingsVersion": "1"}}, c.entries[i.ID()].sent, object{
		"kind": "sql#instance", "name": i.Name, "project": c.project, "region": region, "selfLink": sqlRoot + i.ID(),
		"backendType": "SECOND_GEN", "instanceType": "CLOUD_SQL_INSTANCE", "createTime": timestamp(c.entries[i.ID()].created),
		"connectionName": c.project + ":" + region + ":" + i.Name, "ipAddresses": addresses,
		"state": cmp.Or(i.State, "RUNNABLE"), "suspensionReason": i.SuspensionReasons,
		"settings": object{
			"kind": "sql#settings", "activationPolicy": cmp.Or(i.ActivationPolicy, "ALWAYS"),
			"ipConfiguration": object{"ipv4Enabled": always(i.PublicIP != ""), "privateNetwork": networkID(i.Network, i.Project)},
		},
	})
}

func listSQLOperations(c *call) (object, *apiError) {
	instance := c.Query.Get("instance")
	operations := slices.DeleteFunc(all[SQLOperation](c.world, projectPath(c.project)+"/"), func(o SQLOperation) bool {
		return instance != "" && o.Instance != instance
	})
	slices.Reverse(operations)
	page, next, err := paginate(c, operations, "maxResults", 500)
	return object{"kind": "sql#operationsList", "items": each(page, c.renderSQLOperation), "nextPageToken": next}, err
}

func getSQLOperation(c *call) (object, *apiError) {
	c.awaitOperation(c.args["name"])
	o, ok := find[SQLOperation](c.world, SQLOperation{Project: c.project, Name: c.args["name"]}.ID())
	if !ok {
		return nil, refusal(http.StatusNotFound, "operationDoesNotExist", "The Cloud SQL instance operation does not exist.")
	}
	return c.renderSQLOperation(o), nil
}

func (c *call) renderSQLOperation(o SQLOperation) object {
	status, inserted := cmp.Or(o.Status, "DONE"), timestamp(c.entries[o.ID()].created)
	rendered := object{
		"kind": "sql#operation", "name": o.Name, "selfLink": sqlRoot + o.ID(), "operationType": o.Type, "status": status,
		"targetId": o.Instance, "targetProject": c.project, "targetLink": sqlRoot + SQLInstance{Project: o.Project, Name: o.Instance}.ID(),
		"insertTime": inserted,
		"error": when(o.Error != "" || o.ErrorCode != "", object{
			"kind":   "sql#operationErrors",
			"errors": []object{{"kind": "sql#operationError", "code": cmp.Or(o.ErrorCode, "INTERNAL_ERROR"), "message": o.Error}},
		}),
	}
	if status != "PENDING" {
		rendered["startTime"] = inserted
	}
	if status == "DONE" {
		rendered["endTime"] = inserted
	}
	return rendered
}

func sqlWriteRoutes() []route {
	const instance = sqlPath + "/instances/{name}"
	return []route{
		on("sqladmin", "POST "+sqlPath+"/instances", "cloudsql.instances.create", createSQLInstance),
		on("sqladmin", "PUT "+instance, "cloudsql.instances.update", updateSQLInstance),
		on("sqladmin", "PATCH "+instance, "cloudsql.instances.update", updateSQLInstance),
		on("sqladmin", "DELETE "+instance, "cloudsql.instances.delete", deleteSQLInstance),
		on("sqladmin", "GET "+instance+"/users", "cloudsql.users.list", func(c *call) (object, *apiError) {
			_, err := c.sqlInstance()
			return object{"kind": "sql#usersList"}, err
		}),
	}
}

// createSQLInstance accepts an instance whose network is not peered yet, and
// leaves it permanently FAILED, with its name taken.
func createSQLInstance(c *call) (object, *apiError) {
	sent, err := c.body()
	if err != nil {
		return nil, err
	}
	delete(sent, "rootPassword")
	ip := sent.child("settings").child("ipConfiguration")
	i := SQLInstance{
		Project: c.project, Region: sent.text("region"), Name: sent.text("name"),
		Network: relative(ip.text("privateNetwork")), ActivationPolicy: sent.child("settings").text("activationPolicy"),
	}
	if c.entries[i.ID()] != nil {
		return nil, refusal(http.StatusConflict, "instanceAlreadyExists", "The Cloud SQL instance already exists.")
	}
	operation := SQLOperation{Instance: i.Name, Type: "CREATE"}
	if ip.text("ipv4Enabled") != "false" {
		i.PublicIP = "127.0.2.1"
	}
	switch {
	case i.Network == "":
	case c.peered(i.Network):
		i.PrivateIP = "127.0.3.1"
	default:
		i.State, i.PublicIP = "FAILED", ""
		operation.ErrorCode = "NETWORK_NOT_PEERED"
		operation.Error = "Failed to create subnetwork: the network has no active peering with servicenetworking.googleapis.com."
	}
	creating := i
	creating.State = "PENDING_CREATE"
	c.put(creating).sent = sent
	return c.sqlOperation(operation, func() { c.put(i) }), nil
}

func (w *world) peered(id string) bool {
	network, _ := find[Network](w, id)
	return w.entries[Connection{Network: id}.ID()] != nil &&
		slices.ContainsFunc(network.Peerings, func(p Peering) bool { return p.isServices() && p.state() == "ACTIVE" })
}

func (c *call) idleSQLInstance() (SQLInstance, *apiError) {
	i, err := c.sqlInstance()
	busy := func(o SQLOperation) bool { return o.Instance == i.Name && cmp.Or(o.Status, "DONE") != "DONE" }
	if err == nil && slices.ContainsFunc(all[SQLOperation](c.world, projectPath(c.project)+"/"), busy) {
		err = refusal(http.StatusConflict, "operationInProgress", "Operation failed because another operation was already in progress.")
	}
	return i, err
}

func updateSQLInstance(c *call) (object, *apiError) {
	i, err := c.idleSQLInstance()
	if err != nil {
		return nil, err
	}
	body, err := c.body()
	if err != nil {
		return nil, err
	}
	i.ActivationPolicy = cmp.Or(body.child("settings").text("activationPolicy"), i.ActivationPolicy)
	e := c.put(i)
	if c.Method == http.MethodPut {
		e.sent = merge(e.sent, object{"settings": nil})
	}
	e.sent = merge(e.sent, body)
	return c.sqlOperation(SQLOperation{Instance: i.Name, Type: "UPDATE"}, func() {}), nil
}

func deleteSQLInstance(c *call) (object, *apiError) {
	i, err := c.idleSQLInstance()
	if err != nil {
		return nil, err
	}
	return c.sqlOperation(SQLOperation{Instance: i.Name, Type: "DELETE"}, func() { c.remove(i.ID()) }), nil
}

// sqlOperation starts an operation that ends as result, when finish runs.
func (c *call) sqlOperation(result SQLOperation, finish func()) object {
	result.Project, result.Name = c.project, c.operationName()
	running := SQLOperation{Project: result.Project, Name: result.Name, Instance: result.Instance, Type: result.Type, Status: "RUNNING"}
	c.put(running)
	c.finishLater(result.Name, func() {
		finish()
		c.put(result)
	})
	return c.renderSQLOperation(running)
}
