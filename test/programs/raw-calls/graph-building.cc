// Nodes, edges, clones and children.
#include "graph-support.h"

SECTION(withoutContext) {
  CUgraph graph;
  CUgraphNode node;
  CUgraphExec instance;
  SAY(cuGraphCreate(&graph, 0));
  MUST(cuInit(0));
  SAY(cuGraphCreate(&graph, 0));
  SAY(cuGraphAddEmptyNode(&node, graph, nullptr, 0));
  const CUDA_HOST_NODE_PARAMS host = {count, nullptr};
  SAY(cuGraphAddHostNode(&node, graph, nullptr, 0, &host));
  SAY(cuGraphInstantiate(&instance, graph, 0));
  SAY(cuGraphDestroy(graph));
}

SECTION(badArguments) {
  start();
  CUgraph graph = newGraph(), made;
  CUgraphNode node = addEmpty(graph), foreign = addEmpty(newGraph()), twice[] = {node, node}, none = nullptr, added;
  CUgraphNodeType type;
  size_t count;
  SAY(cuGraphCreate(nullptr, 0));
  SAY(cuGraphCreate(&made, 1));
  SAY(cuGraphDestroy(nullptr));
  SAY(cuGraphClone(&made, nullptr));
  SAY(cuGraphClone(nullptr, graph));
  SAY(cuGraphAddEmptyNode(nullptr, graph, nullptr, 0));
  SAY(cuGraphAddEmptyNode(&added, nullptr, nullptr, 0));
  SAY(cuGraphAddEmptyNode(&added, graph, nullptr, 1));
  SAY(cuGraphAddEmptyNode(&added, graph, &node, 0));
  SAY(cuGraphAddEmptyNode(&added, graph, &foreign, 1));
  SAY(cuGraphAddEmptyNode(&added, graph, twice, 2));
  SAY(cuGraphAddEmptyNode(&added, graph, &none, 1));
  SAY(cuGraphNodeGetType(nullptr, &type));
  SAY(cuGraphNodeGetType(node, nullptr));
  SAY(cuGraphGetNodes(graph, nullptr, nullptr));
  SAY(cuGraphGetNodes(nullptr, nullptr, &count));
  SAY(cuGraphDestroyNode(nullptr));
  SAY(cuGraphExecDestroy(nullptr));
  SAY(cuGraphLaunch(nullptr, nullptr));
  SAY(cuGraphUpload(nullptr, nullptr));
  sayShape("afterwards", graph);
}

SECTION(edges) {
  start();
  const CUgraph graph = newGraph();
  const CUgraphNode a = addEmpty(graph), b = addEmpty(graph), c = addEmpty(graph, {b, a}), d = addEmpty(graph, {a});
  const CUgraphNode e = addEmpty(graph), foreign = addEmpty(newGraph()), from[] = {e, a, a}, to[] = {c, b, c};
  sayShape("made", graph);
  SAY(cuGraphAddDependencies(graph, &a, &a, nullptr, 1));
  SAY(cuGraphAddDependencies(graph, &a, &c, nullptr, 1));
  SAY(cuGraphAddDependencies(graph, &a, &foreign, nullptr, 1));
  SAY(cuGraphAddDependencies(graph, nullptr, nullptr, nullptr, 0));
  SAY(cuGraphAddDependencies(graph, &a, nullptr, nullptr, 1));
  SAY(cuGraphAddDependencies(graph, from, to, nullptr, 3));
  sayShape("after a batch whose last is there", graph);
  SAY(callOf(10000, "cuGraphAddDependencies", graph, from, to, size_t{2}));
  sayShape("added", graph);
  CUgraphNode found[8], others[8];
  for (const size_t room : {0, 1, 8}) {
    size_t count;
    const auto say = [&](const char* what, CUresult status) {
      printf("room %zu, status %d, count %zu, ", room, status, count);
      sayNodes(what, graph, found, 6);
      std::fill_n(found, 8, foreign), count = room;
    };
    std::fill_n(found, 8, foreign), count = room;
    say("nodes", cuGraphGetNodes(graph, found, &count));
    say("roots", cuGraphGetRootNodes(graph, found, &count));
    say("edges", callOf(10000, "cuGraphGetEdges", graph, found, others, &count));
    say("before", cuGraphNodeGetDependencies(c, found, nullptr, &count));
    say("after", callOf(10000, "cuGraphNodeGetDependentNodes", a, found, &count));
    say("before a root", callOf(10000, "cuGraphNodeGetDependencies", a, found, &count));
  }
  size_t count = 8;
  CUgraphEdgeData data[8];
  SAY(cuGraphGetEdges(graph, found, nullptr, nullptr, &count));
  SAY(cuGraphGetEdges(graph, nullptr, found, nullptr, &count));
  SAY(cuGraphGetEdges(graph, nullptr, nullptr, data, &count));
  SAY(cuGraphNodeGetDependencies(c, nullptr, data, &count));
  CUgraph clone;
  MUST(cuGraphClone(&clone, graph));
  sayShape("clone", clone);
  SAY(cuGraphRemoveDependencies(graph, &c, &a, nullptr, 1));
  SAY(cuGraphRemoveDependencies(graph, nullptr, nullptr, nullptr, 0));
  SAY(callOf(10000, "cuGraphRemoveDependencies", graph, &b, &c, size_t{1}));
  sayShape("removed", graph);
  const CUgraphNode goneFrom[] = {a, b}, goneTo[] = {d, c};
  SAY(cuGraphRemoveDependencies(graph, goneFrom, goneTo, nullptr, 2));
  sayShape("after a batch whose last is gone", graph);
  SAY(cuGraphDestroyNode(b));
  addEmpty(graph, {d});
  sayShape("without a node", graph);
}

SECTION(orderOfRoots) {
  start();
  const CUgraph graph = newGraph();
  Nodes nodes;
  for (int index = 0; index < 5; index++) nodes.push_back(addEmpty(graph));
  const auto say = [](const char* what, CUgraph graph) {
    CUgraphNode roots[8];
    size_t count = 8;
    MUST(cuGraphGetRootNodes(graph, roots, &count));
    sayNodes(what, graph, roots, count);
  };
  say("made", graph);
  MUST(cuGraphAddDependencies(graph, &nodes[0], &nodes[2], nullptr, 1));
  say("with an edge", graph);
  CUgraph clone;
  MUST(cuGraphClone(&clone, graph));
  say("clone", clone);
}

SECTION(clonesAndChildren) {
  start();
  const CUdeviceptr memory = deviceBytes(64);
  CUgraph graph = graphOf(fillOf(memory, 1, 8)), outer = newGraph(), clone, second;
  CUgraphNode node = nodesOf(graph)[0], found;
  MUST(cuGraphClone(&clone, graph));
  MUST(cuGraphClone(&second, clone));
  SAY(cuGraphNodeFindInClone(&found, node, clone)), SAY(indexIn(clone, found));
  SAY(cuGraphNodeFindInClone(&found, node, second));
  SAY(cuGraphNodeFindInClone(&found, node, graph));
  SAY(cuGraphNodeFindInClone(nullptr, node, clone));
  SAY(cuGraphNodeFindInClone(&found, addEmpty(graph), clone));
  MUST(cuGraphDestroyNode(nodesOf(clone)[0]));
  SAY(cuGraphNodeFindInClone(&found, node, clone));
  const CUgraphNode holder = add(outer, graph);
  const CUgraph child = childOf(holder);
  SAY(child == graph), SAY(child == childOf(holder));
  SAY(cuGraphNodeFindInClone(&found, node, child));
  SAY(cuGraphChildGraphNodeGetGraph(node, &clone));
  SAY(cuGraphAddChildGraphNode(&found, outer, nullptr, 0, nullptr));
  add(child, fillOf(memory + 8, 2, 8));
  MUST(cuGraphClone(&clone, outer));
  SAY(cuGraphNodeFindInClone(&found, nodesOf(child)[0], clone));
  SAY(cuGraphNodeFindInClone(&found, nodesOf(child)[0], childOf(nodesOf(clone)[0])));
  SAY(run(instanceOf(clone)));
  sayDeviceBytes("both fills", memory, 64);
  CUgraphExec instance;
  SAY(cuGraphInstantiate(&instance, child, 0));
  SAY(cuGraphClone(&clone, child));
  SAY(cuGraphDestroy(child));
}

SECTION(instantiation) {
  start();
  const CUgraph graph = graphOf(fillOf(deviceBytes(64), 1, 8));
  CUgraphExec instance;
  SAY(cuGraphInstantiate(nullptr, graph, 0));
  SAY(cuGraphInstantiate(&instance, nullptr, 0));
  SAY(cuGraphInstantiateWithParams(&instance, graph, nullptr));
  const auto say = [&](CUgraph graph, cuuint64_t flags) {
    CUDA_GRAPH_INSTANTIATE_PARAMS given = {flags, nullptr, nullptr, CUgraphInstantiateResult(7)};
    const CUresult plain = cuGraphInstantiate(&instance, graph, flags);
    const CUresult status = cuGraphInstantiateWithParams(&instance, graph, &given);
    cuuint64_t kept = 99;
    if (!status) MUST(cuGraphExecGetFlags(instance, &kept));
    printf("flags %d -> %d and %d, result %d, has node %d, keeps %d\n", int(flags), plain, status, given.result_out,
           !!given.hErrNode_out, int(kept));
  };
  for (const int flags : {0, 1, 2, 3, 5, 8, 16}) say(graph, flags);
  const CUgraphNode first = nodesOf(graph)[0], second = addEmpty(graph, {first});
  CUgraphNode wrong = first;
  char log[8] = "kept";
  SAY(callOf(10000, "cuGraphInstantiate", &instance, graph, &wrong, log, sizeof log)), SAY(!!wrong), SAY(log[0]);
  SAY(cuGraphAddDependencies(graph, &second, &first, nullptr, 1));
  say(graph, 0);
  SAY(callOf(11000, "cuGraphInstantiate", &instance, graph, &wrong, log, sizeof log)), SAY(!!wrong);
  say(graphOf(graph), 0);
  SAY(run(instanceOf(newGraph())));
}

SECTION(userObjects) {
  start();
  static std::atomic<int> ends{0}, isOpen{0};
  CUuserObject object;
  const auto make = [&](unsigned references) { ends = 0, MUST(cuUserObjectCreate(&object, &ends, count, references, 1)); };
  SAY(cuUserObjectCreate(nullptr, &ends, count, 1, 1));
  SAY(cuUserObjectCreate(&object, &ends, nullptr, 1, 1));
  SAY(cuUserObjectCreate(&object, &ends, count, 0, 1));
  SAY(cuUserObjectCreate(&object, &ends, count, 1, 0));
  SAY(cuUserObjectCreate(&object, &ends, count, 1u << 31, 1));
  make(2);
  SAY(cuUserObjectRetain(object, 0)), SAY(cuUserObjectRelease(object, 0)), SAY(cuUserObjectRetain(nullptr, 1));
  SAY(cuUserObjectRetain(object, 1)), SAY(cuUserObjectRelease(object, 2)), SAY(soon(ends));
  SAY(cuUserObjectRelease(object, 1)), SAY(soon(ends));
  CUgraph graph = newGraph(), clone;
  make(1);
  SAY(cuGraphRetainUserObject(graph, object, 0, 0)), SAY(cuGraphRetainUserObject(graph, object, 1, 2));
  SAY(cuGraphReleaseUserObject(graph, object, 1));
  SAY(cuGraphRetainUserObject(graph, object, 2, 0)), SAY(cuUserObjectRelease(object, 1));
  SAY(cuGraphReleaseUserObject(graph, object, 0));
  SAY(cuGraphReleaseUserObject(graph, object, 2)), SAY(soon(ends));
  make(1);
  SAY(cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
  MUST(cuGraphClone(&clone, graph));
  const CUgraph outer = graphOf(clone);
  addHost(outer, hold, &isOpen);
  const CUgraphExec instance = instanceOf(outer);
  for (const CUgraph each : {graph, clone, outer}) MUST(cuGraphDestroy(each));
  SAY(cuGraphLaunch(instance, nullptr)), SAY(cuGraphExecDestroy(instance)), SAY(soon(ends));
  isOpen = 1;
  // When the driver lets go after this is not defined.
  SAY(cuCtxSynchronize());
}
