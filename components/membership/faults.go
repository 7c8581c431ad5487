package membership

// The fault points. In Kafka only streams groups had a reachable throw in a
// reconciliation, though all three types share the code.
const faultInCommitPoll = "membership: panic in the commit manager's poll"

var (
	faultInPreparation = [...]string{
		Consumer: "membership: panic in a consumer preparation",
		Share:    "membership: panic in a share preparation",
		Streams:  "membership: panic in a streams preparation",
	}
	faultInCallback = [...]string{
		Consumer: "membership: panic in a consumer commit callback",
		Share:    "membership: panic in a share commit callback",
		Streams:  "membership: panic in a streams commit callback",
	}
)

// injected is the panic of the fault point that it names.
type injected string

func (name injected) Error() string { return string(name) }
