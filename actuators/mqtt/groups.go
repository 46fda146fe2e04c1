package mqtt

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/fleetapi"
)

// isGroup reports whether target is "all", or a name under [groups].
func (c *Config) isGroup(target string) bool {
	_, isListed := c.Groups[target]
	return isListed || target == fleetapi.All
}

// listGroups returns "all", and the names of the groups that contain robotName.
func (c *Config) listGroups(robotName string) []string {
	groups := []string{fleetapi.All}
	for _, group := range slices.Sorted(maps.Keys(c.Groups)) {
		if slices.Contains(c.Groups[group], robotName) {
			groups = append(groups, group)
		}
	}
	return groups
}

// validateRobotName returns an error if name is not a valid topic level, if an order to it could mean a group,
// or if a group lists it in another letter case, so that the group's orders would not bind it.
func (c *Config) validateRobotName(name string) error {
	if strings.EqualFold(name, fleetapi.All) {
		return fmt.Errorf("no robot may be called %q, because orders to %q address every robot", name, fleetapi.All)
	}
	isOtherSpelling := func(member string) bool { return member != name && strings.EqualFold(member, name) }
	for group, members := range c.Groups {
		if strings.EqualFold(name, group) {
			return fmt.Errorf("no robot may be called %q, because orders to %q address that group", name, group)
		}
		if index := slices.IndexFunc(members, isOtherSpelling); index >= 0 {
			return fmt.Errorf("the name %q differs only in letter case from %q in the group %q", name, members[index], group)
		}
	}
	return ValidateName(name)
}

// validateGroups checks the keys groups and supervisors.
func (c *Config) validateGroups() (err error) {
	namesByLowerCase := map[string]string{fleetapi.All: fleetapi.All}
	for _, group := range slices.Sorted(maps.Keys(c.Groups)) {
		groupErr := ValidateName(group)
		if other, isDuplicate := namesByLowerCase[strings.ToLower(group)]; isDuplicate {
			groupErr = fmt.Errorf("%q is already a target", other)
		}
		namesByLowerCase[strings.ToLower(group)] = group
		for _, member := range c.Groups[group] {
			if groupErr == nil {
				groupErr = c.validateMember(member)
			}
		}
		if groupErr != nil {
			err = errors.Join(err, fmt.Errorf("groups.%s: %w", group, groupErr))
		}
	}
	for _, name := range c.Supervisors {
		if nameErr := ValidateName(name); nameErr != nil {
			err = errors.Join(err, fmt.Errorf("supervisors: %w", nameErr))
		}
	}
	return err
}

func (c *Config) validateMember(name string) error {
	if strings.Contains(name, "*") {
		return fmt.Errorf("%q looks like a pattern: list each robot by its name", name)
	}
	return c.validateListedRobot(name)
}

// compareMembers reports whether any of target's robots is in one of groups, and whether all of them are.
func (c *Config) compareMembers(target string, groups ...string) (isAnyCovered, isAllCovered bool) {
	if slices.Contains(groups, fleetapi.All) || slices.Contains(groups, target) {
		return true, true
	}
	if target == fleetapi.All {
		return true, false
	}
	coveredNames := map[string]bool{}
	for _, group := range groups {
		for _, name := range c.Groups[group] {
			coveredNames[name] = true
		}
	}
	isAllCovered = true
	for _, name := range c.Groups[target] {
		isAnyCovered, isAllCovered = isAnyCovered || coveredNames[name], isAllCovered && coveredNames[name]
	}
	return isAnyCovered, isAnyCovered && isAllCovered
}
