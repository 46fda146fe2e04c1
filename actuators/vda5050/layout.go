package vda5050

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/iterator"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/spatial/r2"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/spell"
)

// Layout defines the nodes and edges of one map, with coordinates in metres.
type Layout struct {
	Map   string          `toml:"map"`
	Nodes map[string]Node `toml:"nodes"`
	// Paths and OneWay each list sequences of nodes, joined by straight edges.
	Paths  [][]string `toml:"paths"`
	OneWay [][]string `toml:"one_way"`
	// Tolerance is the greatest distance at which a vehicle counts as on a node or an edge.
	Tolerance float64 `toml:"tolerance"`
}

// Node is a point of the layout. NodeID is its nodeId in messages, and defaults to its name.
type Node struct {
	NodeID string   `toml:"id"`
	X      *float64 `toml:"x"`
	Y      *float64 `toml:"y"`
	Theta  *float64 `toml:"theta"`
}

type node struct {
	index    int64
	name, id string
	position r2.Vec
	theta    *float64
}

func (n *node) ID() int64 { return n.index }

// routeGraph is a validated Layout.
type routeGraph struct {
	nodes                  []*node
	nodesByName, nodesByID map[string]*node
	edges                  [][2]*node // one for each direction
	graph                  *simple.WeightedDirectedGraph
	tolerance              float64
}

func (l Layout) buildGraph() (g *routeGraph, err error) {
	g = &routeGraph{nodesByName: map[string]*node{}, nodesByID: map[string]*node{}, graph: simple.NewWeightedDirectedGraph(0, math.Inf(1)), tolerance: cmp.Or(l.Tolerance, 0.3)}
	if len(l.Nodes) > 0 && l.Map == "" || !isValidCoordinate(&g.tolerance) || g.tolerance < 0 {
		return nil, errors.New("vda5050.map must give the vehicles' mapId, and vda5050.tolerance must be a distance")
	}
	for _, name := range slices.Sorted(maps.Keys(l.Nodes)) {
		if itemErr := g.addNode(name, l.Nodes[name]); itemErr != nil {
			return nil, fmt.Errorf("vda5050.nodes.%s: %w", name, itemErr)
		}
	}
	for _, nodeNames := range l.Paths {
		reversed := slices.Clone(nodeNames)
		slices.Reverse(reversed)
		err = errors.Join(err, cmp.Or(g.addPath(nodeNames), g.addPath(reversed)))
	}
	for _, nodeNames := range l.OneWay {
		err = errors.Join(err, g.addPath(nodeNames))
	}
	return g, err
}

// maxCoordinate keeps every sum of distances finite.
const maxCoordinate = 1e9

func isValidCoordinate(v *float64) bool { return v != nil && math.Abs(*v) <= maxCoordinate }

func (g *routeGraph) addNode(name string, config Node) error {
	n := &node{index: int64(len(g.nodes)), name: name, id: cmp.Or(config.NodeID, name), theta: config.Theta}
	switch {
	case !isValidCoordinate(config.X) || !isValidCoordinate(config.Y):
		return errors.New("it needs x and y, within a million kilometres")
	case n.theta != nil && !(math.Abs(*n.theta) <= math.Pi):
		return errors.New("theta is in radians, from -π to π")
	case g.nodesByID[n.id] != nil || n.id == currentPositionNodeID:
		return fmt.Errorf("the id %q is already in use", n.id)
	}
	n.position = r2.Vec{X: *config.X, Y: *config.Y}
	g.nodes, g.nodesByName[name], g.nodesByID[n.id] = append(g.nodes, n), n, n
	g.graph.AddNode(n)
	return nil
}

func (g *routeGraph) findNode(name string) (*node, error) {
	if n := g.nodesByName[name]; n != nil {
		return n, nil
	}
	return nil, fmt.Errorf("vda5050.nodes has no %s; %s", name, spell.Hint(name, slices.Sorted(maps.Keys(g.nodesByName))))
}

func (g *routeGraph) addPath(names []string) error {
	var from *node
	for _, name := range names {
		to, err := g.findNode(name)
		switch {
		case err != nil:
			return fmt.Errorf("the path %v: %w", names, err)
		case from != nil && from.position == to.position:
			return fmt.Errorf("the path %v has an edge of zero length, to %s", names, name)
		case from != nil:
			g.edges = append(g.edges, [2]*node{from, to})
			g.graph.SetWeightedEdge(simple.WeightedEdge{F: from, T: to, W: computeDistance(from.position, to.position)})
		}
		from = to
	}
	return nil
}

// resolveEnumNodes returns the node for each member of field's enum.
func (g *routeGraph) resolveEnumNodes(field *core.Field) (nodes []*node, err error) {
	if field.Type.Kind != core.Member {
		return nil, fmt.Errorf("%s must be an enum of the nodes' names", field.Name)
	}
	for _, member := range field.Type.Enum.Members {
		n, findErr := g.findNode(member)
		nodes, err = append(nodes, n), errors.Join(err, findErr)
	}
	return nodes, err
}

func computeDistance(a, b r2.Vec) float64 { return r2.Norm(r2.Sub(a, b)) }

func findNearestNode(nodes []*node, to r2.Vec) *node {
	return slices.MinFunc(nodes, func(a, b *node) int {
		return cmp.Compare(computeDistance(a.position, to), computeDistance(b.position, to))
	})
}

// currentPositionNodeID is the ID of an order's first node if the vehicle is between two nodes of the layout.
const currentPositionNodeID = "bridle-here"

// findRoute returns the shortest path from origin to destination that enters none of closedNodes.
func (g *routeGraph) findRoute(origin r2.Vec, destination *node, closedNodes []*node) ([]*node, error) {
	search, err := g.newSearchGraph(origin, closedNodes)
	if err != nil {
		return nil, err
	}
	if search.start == destination {
		return []*node{destination}, nil
	}
	shortestPath, _ := path.DijkstraFromTo(search.start, destination, search)
	if len(shortestPath) == 0 {
		return nil, fmt.Errorf("no open path leads to %s", destination.name)
	}
	return g.convertPath(search.start, shortestPath), nil
}

// listRoutesByLength yields the shortest path from origin to each other node that is reachable without closedNodes, the shortest first.
func (g *routeGraph) listRoutesByLength(origin r2.Vec, closedNodes []*node) iter.Seq[[]*node] {
	return func(yield func([]*node) bool) {
		search, err := g.newSearchGraph(origin, closedNodes)
		if err != nil {
			return
		}
		tree := path.DijkstraFrom(search.start, search)
		compareDistances := func(a, b *node) int { return cmp.Compare(tree.WeightTo(a.index), tree.WeightTo(b.index)) }
		for _, n := range slices.SortedStableFunc(slices.Values(g.nodes), compareDistances) {
			if shortestPath, _ := tree.To(n.index); len(shortestPath) > 1 && !yield(g.convertPath(search.start, shortestPath)) {
				return
			}
		}
	}
}

func (g *routeGraph) newSearchGraph(origin r2.Vec, closedNodes []*node) (searchGraph, error) {
	search := searchGraph{layout: g.graph, start: findNearestNode(g.nodes, origin), closedNodes: closedNodes}
	if computeDistance(search.start.position, origin) <= g.tolerance {
		return search, nil
	}
	edge, exists := g.findNearestEdge(origin, g.tolerance)
	if !exists {
		return search, fmt.Errorf("the vehicle is off the layout, at (%.2f, %.2f)", origin.X, origin.Y)
	}
	search.start, search.exitNodes = &node{index: int64(len(g.nodes)), id: currentPositionNodeID, position: origin}, []*node{edge[1]}
	if g.graph.HasEdgeFromTo(edge[1].index, edge[0].index) {
		search.exitNodes = append(search.exitNodes, edge[0])
	}
	return search, nil
}

// convertPath returns the nodes of a search's result, which begins at start.
func (g *routeGraph) convertPath(start *node, result []graph.Node) []*node {
	nodes := []*node{start}
	for _, n := range result[1:] {
		nodes = append(nodes, g.nodes[n.ID()])
	}
	return nodes
}

// findNearestEdge returns the edge nearest to position, if one is within maxDistance.
func (g *routeGraph) findNearestEdge(position r2.Vec, maxDistance float64) (nearestEdge [2]*node, exists bool) {
	for _, edge := range g.edges {
		direction := r2.Sub(edge[1].position, edge[0].position)
		fraction := min(max(r2.Dot(r2.Sub(position, edge[0].position), direction)/r2.Norm2(direction), 0), 1)
		if edgeDistance := computeDistance(position, r2.Add(edge[0].position, r2.Scale(fraction, direction))); edgeDistance <= maxDistance {
			nearestEdge, maxDistance, exists = edge, edgeDistance, true
		}
	}
	return nearestEdge, exists
}

// searchGraph is the layout graph without closedNodes, plus edges from start to exitNodes if start is between nodes.
type searchGraph struct {
	layout                 *simple.WeightedDirectedGraph
	start                  *node
	exitNodes, closedNodes []*node
}

func (d searchGraph) isTemporaryStart(id int64) bool {
	return id == d.start.index && d.exitNodes != nil
}

func (d searchGraph) From(id int64) graph.Nodes {
	successors := graph.NodesOf(d.layout.From(id))
	if d.isTemporaryStart(id) {
		for _, exit := range d.exitNodes {
			successors = append(successors, exit)
		}
	}
	// A fixed order makes the choice between routes of equal length the same on every tick.
	slices.SortFunc(successors, func(a, b graph.Node) int { return cmp.Compare(a.ID(), b.ID()) })
	return iterator.NewOrderedNodes(slices.DeleteFunc(successors, func(n graph.Node) bool {
		return slices.ContainsFunc(d.closedNodes, func(c *node) bool { return c.index == n.ID() })
	}))
}

func (d searchGraph) Edge(from, to int64) graph.Edge { return d.layout.Edge(from, to) }

func (d searchGraph) Weight(from, to int64) (float64, bool) {
	if i := slices.IndexFunc(d.exitNodes, func(n *node) bool { return n.index == to }); d.isTemporaryStart(from) && i >= 0 {
		return computeDistance(d.start.position, d.exitNodes[i].position), true
	}
	return d.layout.Weight(from, to)
}
