// What nodes of each type take, and give back.
#include "graph-support.h"

SECTION(fillNodes) {
  const CUcontext context = start();
  const CUdeviceptr memory = deviceBytes(256);
  const CUgraph graph = newGraph();
  const CUgraphNode node = add(graph, fillOf(memory, 1, 4)), empty = addEmpty(graph);
  const CUgraphExec instance = instanceOf(graph);
  CUgraphNode added;
  int index = 0;
  for (CUDA_MEMSET_NODE_PARAMS fill : std::vector<CUDA_MEMSET_NODE_PARAMS>{
           {memory, 0, 1, 1, 0, 1}, {memory, 0, 1, 1, 4, 0}, {memory, 0, 1, 3, 4, 1}, {memory, 0, 1, 8, 4, 1},
           {memory, 0, 1, 1, 257, 1}, {memory + 1, 0, 1, 2, 4, 1}, {0, 0, 1, 1, 4, 1}, {memory, 2, 1, 1, 4, 2},
           {memory, 9, 1, 2, 4, 2}, {memory, 16, 1, 1, 4, 2}, {memory, 3, 0x1234, 1, 8, 1}, {memory, 0, 0x123456, 2, 8, 1},
           {addressOf(pageableBytes(8)), 0, 1, 1, 4, 1}, {addressOf(pinnedBytes(8)), 0, 1, 1, 4, 1}}) {
    printf("fill %d -> %d", index++, cuGraphAddMemsetNode(&added, graph, nullptr, 0, &fill, context));
    printf(" %d", cuGraphMemsetNodeSetParams(node, &fill));
    printf(" %d", cuGraphExecMemsetNodeSetParams(instance, node, &fill, context));
    MUST(cuGraphMemsetNodeGetParams(node, &fill));
    printf(", has %zu %x %u %zu %zu\n", fill.pitch, fill.value, fill.elementSize, fill.width, fill.height);
  }
  auto fill = fillOf(memory, 1, 4);
  SAY(cuGraphAddMemsetNode(&added, graph, nullptr, 0, &fill, nullptr));
  SAY(cuGraphAddMemsetNode(&added, graph, nullptr, 0, nullptr, context));
  SAY(cuGraphExecMemsetNodeSetParams(instance, node, &fill, nullptr));
  SAY(cuGraphExecMemsetNodeSetParams(instance, empty, &fill, context));
  SAY(cuGraphExecMemsetNodeSetParams(instance, add(graph, fill), &fill, context));
  SAY(cuGraphMemsetNodeSetParams(empty, &fill)), SAY(cuGraphMemsetNodeGetParams(empty, &fill));
}

SECTION(copyNodes) {
  const CUcontext context = start();
  const CUdeviceptr to = deviceBytes(256), from = deviceBytes(256, 2), pinned = addressOf(pinnedBytes(256));
  const CUgraph graph = newGraph();
  const CUgraphNode node = add(graph, copyOf(to, from, 8));
  const CUgraphExec instance = instanceOf(graph);
  CUgraphNode added;
  int index = 0;
  for (CUDA_MEMCPY3D copy : {copyOf(to, from, 0), copyOf(to, from, 8, 0), copyOf(to, from, 257), copyOf(0, from, 8),
                             copyOf(to, from, 8, 2, 4), copyOf(to, from, 8, 2, 16), copyOf(to, from, 8, 1, 4),
                             copyOf(to, pinned, 8), copyOf(from + 1, to, 100), CUDA_MEMCPY3D{}}) {
    printf("copy %d -> %d", index++, cuGraphAddMemcpyNode(&added, graph, nullptr, 0, &copy, context));
    printf(" %d", cuGraphMemcpyNodeSetParams(node, &copy));
    printf(" %d", cuGraphExecMemcpyNodeSetParams(instance, node, &copy, context));
    MUST(cuGraphMemcpyNodeGetParams(node, &copy));
    printf(", has %zu %zu %zu\n", copy.WidthInBytes, copy.Height, copy.Depth);
  }
  SAY(run(instance));
  sayDeviceBytes("the last that was set", from, 256);
  const auto copy = copyOf(to, from, 8);
  SAY(cuGraphAddMemcpyNode(&added, graph, nullptr, 0, &copy, nullptr));
  SAY(cuGraphExecMemcpyNodeSetParams(instance, node, &copy, nullptr));
}

SECTION(hostAndEventNodes) {
  start();
  std::atomic<int> first{0}, second{0};
  const CUgraph graph = newGraph();
  CUDA_HOST_NODE_PARAMS none = {}, other = {count, &second}, got;
  CUgraphNode node = addHost(graph, count, &first), added, record, wait;
  CUevent event = newEvent(), another = newEvent(0), found;
  SAY(cuGraphAddHostNode(&added, graph, nullptr, 0, &none)), SAY(cuGraphHostNodeSetParams(node, &none));
  SAY(cuGraphAddEventRecordNode(&record, graph, nullptr, 0, nullptr));
  SAY(cuGraphAddEventWaitNode(&wait, graph, nullptr, 0, nullptr));
  SAY(cuGraphAddEventRecordNode(&record, graph, nullptr, 0, event));
  SAY(cuGraphAddEventWaitNode(&wait, graph, nullptr, 0, event));
  const CUgraphExec instance = instanceOf(graph);
  SAY(cuGraphHostNodeSetParams(node, &other)), SAY(cuGraphHostNodeGetParams(node, &got));
  SAY(got.fn == count && got.userData == &second);
  SAY(run(instance)), SAY(first), SAY(second);
  SAY(cuGraphExecHostNodeSetParams(instance, node, &none)), SAY(cuGraphExecHostNodeSetParams(instance, node, &other));
  SAY(cuGraphEventRecordNodeGetEvent(wait, &found)), SAY(cuGraphEventWaitNodeSetEvent(record, another));
  SAY(cuGraphEventWaitNodeSetEvent(wait, another)), SAY(cuGraphEventWaitNodeGetEvent(wait, &found));
  SAY(found == another), SAY(cuGraphEventRecordNodeSetEvent(record, nullptr));
  SAY(cuGraphExecEventRecordNodeSetEvent(instance, wait, another));
  SAY(cuGraphExecEventRecordNodeSetEvent(instance, record, another));
  SAY(cuGraphExecEventWaitNodeSetEvent(instance, wait, nullptr));
  SAY(cuGraphExecEventWaitNodeSetEvent(instance, wait, another));
  float time;
  SAY(cuEventElapsedTime(&time, another, another));
  SAY(run(instance)), SAY(first), SAY(second);
  SAY(cuEventElapsedTime(&time, another, another));
}

SECTION(valueNodes) {
  const CUcontext context = start();
  const CUdeviceptr memory = deviceBytes(16);
  CUstreamBatchMemOpParams steps[2] = {};
  steps[0].writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, memory, {5}, 0, 0};
  steps[1].waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_32, memory, {5}, 0, 0};
  const CUgraph graph = newGraph();
  CUgraphNode node;
  using Batch = CUDA_BATCH_MEM_OP_NODE_PARAMS;
  for (const Batch& batch : {Batch{nullptr, 2, steps, 0}, Batch{context, 0, steps, 0}, Batch{context, 2, steps, 1}})
    SAY(cuGraphAddBatchMemOpNode(&node, newGraph(), nullptr, 0, &batch));
  Batch batch = {context, 2, steps, 0}, got;
  SAY(cuGraphAddBatchMemOpNode(&node, graph, nullptr, 0, &batch));
  SAY(cuGraphBatchMemOpNodeGetParams(node, &got)), SAY(got.count), SAY(got.ctx == context);
  SAY(got.paramArray == steps), SAY(got.paramArray[1].waitValue.value);
  const CUgraphExec instance = instanceOf(graph);
  SAY(run(instance));
  steps[0].writeValue.address += 8;
  SAY(cuGraphExecBatchMemOpNodeSetParams(instance, node, &batch)), SAY(run(instance));
  sayDeviceBytes("written", memory, 16);
  batch.count = 1;
  SAY(cuGraphExecBatchMemOpNodeSetParams(instance, node, &batch));
  SAY(cuGraphBatchMemOpNodeSetParams(node, &batch));
  sayUpdate("fewer steps", instance, graph);
}

SECTION(nodesOfAnyType) {
  const CUcontext context = start();
  const CUdeviceptr memory = deviceBytes(64);
  const CUgraph graph = newGraph();
  std::atomic<int> runs{0};
  std::vector<CUgraphNodeParams> all(7, CUgraphNodeParams{});
  for (int index = 0; index < 7; index++) all[index].type = CUgraphNodeType(index + 1);
  all[0].memcpy = {0, 0, context, copyOf(memory + 8, memory, 8)};
  all[1].memset = {memory, 0, 9, 1, 4, 1, context};
  all[2].host.fn = count, all[2].host.userData = &runs;
  all[3].graph.graph = graphOf(fillOf(memory + 32, 3, 4));
  all[5].eventWait.event = all[6].eventRecord.event = newEvent();
  Nodes nodes(7);
  const CUgraph given = all[3].graph.graph;
  for (int index = 0; index < 7; index++)
    SAY(cuGraphAddNode(&nodes[index], graph, index ? &nodes[index - 1] : nullptr, nullptr, index > 0, &all[index]));
  SAY(all[3].graph.graph == given);
  const CUgraphExec instance = instanceOf(graph);
  all[1].memset.value = 10;
  all[3].graph.graph = graphOf(fillOf(memory + 32, 4, 4));
  for (int index = 0; index < 7; index++) {
    SAY(cuGraphExecNodeSetParams(instance, nodes[index], &all[index]));
    SAY(cuGraphNodeSetParams(nodes[index], &all[index]));
  }
  SAY(cuGraphNodeSetParams(nodes[0], &all[1])), SAY(cuGraphExecNodeSetParams(instance, nodes[0], &all[1]));
  SAY(run(instance)), SAY(runs);
  sayDeviceBytes("written", memory, 64);
  for (const CUgraphNode node : nodes) {
    unsigned isEnabled = 9;
    printf("enabling -> %d", cuGraphNodeSetEnabled(instance, node, 0));
    printf(" %d", cuGraphNodeGetEnabled(instance, node, &isEnabled));
    printf(" %u\n", isEnabled);
  }
  const auto sayAdded = [&](const char* what, CUgraphNodeParams node, void (*change)(CUgraphNodeParams&)) {
    change(node);
    printf("%s -> %d\n", what, callOf(12020, "cuGraphAddNode", &nodes[0], graph, nullptr, size_t{0}, &node));
  };
  sayAdded("no such type", all[4], [](auto& node) { node.type = CUgraphNodeType(99); });
  sayAdded("reserved at the start", all[4], [](auto& node) { node.reserved0[1] = 1; });
  sayAdded("reserved in the middle", all[1], [](auto& node) { node.reserved1[28] = 1; });
  sayAdded("reserved at the end", all[4], [](auto& node) { node.reserved2 = 1; });
  sayAdded("a copy's flags", all[0], [](auto& node) { node.memcpy.flags = 1; });
  sayAdded("a copy with no context", all[0], [](auto& node) { node.memcpy.copyCtx = nullptr; });
  sayAdded("a fill with no context", all[1], [](auto& node) { node.memset.ctx = nullptr; });
}
