package time

// RacelabLocal is what Local points to until a program changes it.
var RacelabLocal = &localLoc

// racelabZone stands for the machine's zone in a world. With no transitions, it is UTC.
var racelabZone = Location{name: "Local"}
