// What the two C drivers share: pipelines from .spv files with one entry point each, in the state that lgc infers for them.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <vulkan/vulkan.h>

enum { MAX_STAGES = 5, PUSH_CONSTANT_BYTES = 256, SETS = 8, BINDINGS = 64, ATTRIBUTES = 32, TARGETS = 8, UNSIZED_ARRAY_LENGTH = 1024, WAVE_LANES = 64 };
typedef struct { const uint32_t *def; int set, binding, location, component, buffer_block, is_workgroup_size; } Id;
// What one location of an interface holds. `kind` counts from VK_FORMAT_R32_UINT: unsigned, signed or float.
typedef struct { int dwords, kind; } Location;
typedef struct { VkShaderStageFlagBits stage; const char *entry; uint32_t *words; size_t bytes; } Stage;
typedef struct {
  VkDescriptorSetLayoutBinding bindings[SETS][BINDINGS];
  uint32_t binding_count[SETS], stage_count, stage_mask, workgroup_lanes;
  Location attributes[ATTRIBUTES], targets[ATTRIBUTES];
  Stage stages[MAX_STAGES];
  VkPrimitiveTopology topology;
} Pipeline;

static uint32_t opcode(const Id *id) { return id->def[0] & 0xffff; }

// A constant, or a specialisation constant's default. One that is computed counts as 1.
static uint32_t constant(const Id *id) { return id->def ? id->def[3] : 1; }

static uint32_t product(const Id *ids, const uint32_t *xyz) { return constant(&ids[xyz[0]]) * constant(&ids[xyz[1]]) * constant(&ids[xyz[2]]); }

static void add_descriptor(Pipeline *p, const Id *ids, const Id *variable, const Id *type) {
  uint32_t count = 1;
  for (; opcode(type) == 28 || opcode(type) == 29; type = &ids[type->def[2]])
    count *= opcode(type) == 28 ? constant(&ids[type->def[3]]) : UNSIZED_ARRAY_LENGTH;
  VkDescriptorType kind = variable->def[3] == 12 || type->buffer_block ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                                                                       : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
  if (opcode(type) == 26) kind = VK_DESCRIPTOR_TYPE_SAMPLER;
  if (opcode(type) == 27) kind = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  if (opcode(type) == 25) {
    int storage = type->def[7] == 2, dim = type->def[3];
    kind = dim == 6   ? VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT
           : dim == 5 ? (storage ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER)
                      : (storage ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE);
  }
  if (variable->set >= SETS) return;
  VkDescriptorSetLayoutBinding *set = p->bindings[variable->set];
  uint32_t *used = &p->binding_count[variable->set], i = 0;
  while (i < *used && set[i].binding != (uint32_t)variable->binding) i++;
  if (i == BINDINGS) return;
  if (i == *used) set[(*used)++] = (VkDescriptorSetLayoutBinding){variable->binding, kind, count, VK_SHADER_STAGE_ALL};
  else if (set[i].descriptorType != kind) set[i].descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
}

static void add_locations(Location *locations, const Id *ids, const Id *variable, const Id *type) {
  int count = 1, width = 1;
  for (; opcode(type) == 28; type = &ids[type->def[2]]) count *= constant(&ids[type->def[3]]);
  if (opcode(type) == 24) count *= type->def[3], type = &ids[type->def[2]];
  if (opcode(type) == 23) width = type->def[3], type = &ids[type->def[2]];
  for (int at = variable->location; at < variable->location + count && at < ATTRIBUTES; at++)
    if (variable->component + width > locations[at].dwords)
      locations[at] = (Location){variable->component + width, opcode(type) == 22 ? 2 : opcode(type) == 21 && type->def[3]};
}

static VkFormat format_of(int dwords, int kind) { return dwords ? VK_FORMAT_R32_UINT + 3 * (dwords - 1) + kind : VK_FORMAT_UNDEFINED; }

// Adds one stage, and derives the layout, vertex inputs and colour targets from its declarations.
static void add_stage(Pipeline *p, const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) { perror(path); exit(1); }
  static uint32_t words[1 << 22];
  size_t count = fread(words, 4, 1 << 22, file);
  fclose(file);
  Id *ids = calloc(words[3], sizeof(Id));
  for (uint32_t i = 0; i < words[3]; i++) ids[i].binding = ids[i].location = -1;
  uint32_t model = 0;
  const char *entry = "main";
  const uint32_t *size_ids = NULL;
  for (const uint32_t *w = words + 5; w < words + count && w[0] >> 16; w += w[0] >> 16) {
    uint32_t op = w[0] & 0xffff;
    if (op == 15) model = w[1], entry = strdup((const char *)(w + 3));
    if (op == 16 && w[2] == 17) p->workgroup_lanes = w[3] * w[4] * w[5];
    if (op == 331 && w[2] == 38) size_ids = w + 3;
    if (op == 71 && w[2] == 11 && w[3] == 25) ids[w[1]].is_workgroup_size = 1;
    if ((op == 44 || op == 51) && ids[w[2]].is_workgroup_size) size_ids = w + 3;
    if (op == 16 && model == 3 && w[2] >= 19 && w[2] <= 23) p->topology = (int[]){0, 1, 6, 3, 8}[w[2] - 19];
    if (op == 71 && w[2] == 3) ids[w[1]].buffer_block = 1;
    if (op == 71 && w[2] == 30) ids[w[1]].location = w[3];
    if (op == 71 && w[2] == 31) ids[w[1]].component = w[3];
    if (op == 71 && w[2] == 33) ids[w[1]].binding = w[3];
    if (op == 71 && w[2] == 34) ids[w[1]].set = w[3];
    if (op >= 19 && op <= 32) ids[w[1]].def = w;
    if (op == 43 || op == 50 || op == 59) ids[w[2]].def = w;
    if (op != 59) continue;
    const Id *variable = &ids[w[2]], *type = &ids[ids[w[1]].def[3]];
    if (variable->binding >= 0) add_descriptor(p, ids, variable, type);
    if (model == 0 && w[3] == 1 && variable->location >= 0) add_locations(p->attributes, ids, variable, type);
    if (model == 4 && w[3] == 3 && variable->location >= 0) add_locations(p->targets, ids, variable, type);
  }
  if (size_ids) p->workgroup_lanes = product(ids, size_ids);
  free(ids);
  p->stage_mask |= 1u << model;
  p->stages[p->stage_count++] = (Stage){1u << model, entry, memcpy(malloc(4 * count), words, 4 * count), 4 * count};
}

// Reads the files of the next line of standard input that names any. `line` is left with the first one's name.
static int read_pipeline(Pipeline *p, char *line, int line_size) {
  do {
    for (uint32_t i = 0; i < p->stage_count; i++) free(p->stages[i].words);
    *p = (Pipeline){.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    if (!fgets(line, line_size, stdin)) return 0;
    for (char *path = strtok(line, " \n"); path && p->stage_count < MAX_STAGES; path = strtok(NULL, " \n")) add_stage(p, path);
  } while (!p->stage_count);
  return 1;
}

// All of a graphics pipeline's state but its stages and its layout. It points into itself.
typedef struct {
  VkGraphicsPipelineCreateInfo info;
  VkPipelineRenderingCreateInfo rendering;
  VkPipelineVertexInputStateCreateInfo vertex_input;
  VkPipelineInputAssemblyStateCreateInfo input_assembly;
  VkPipelineColorBlendStateCreateInfo blend;
  VkFormat formats[TARGETS];
  VkPipelineColorBlendAttachmentState blends[TARGETS];
  VkVertexInputBindingDescription buffers[ATTRIBUTES];
  VkVertexInputAttributeDescription attributes[ATTRIBUTES];
} Graphics;

static void describe_graphics(const Pipeline *p, Graphics *g) {
  static const VkPipelineTessellationStateCreateInfo tessellation = {VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO, .patchControlPoints = 3};
  static const VkViewport viewport = {0, 0, 8, 8, 0, 1};
  static const VkRect2D scissor = {{0, 0}, {8, 8}};
  static const VkPipelineViewportStateCreateInfo viewports = {VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, NULL, 0, 1, &viewport, 1, &scissor};
  static const VkPipelineRasterizationStateCreateInfo rasterization = {VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  static const VkPipelineMultisampleStateCreateInfo multisample = {VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, .rasterizationSamples = 1};
  static const VkPipelineDepthStencilStateCreateInfo depth_stencil = {VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO};
  uint32_t color_count = 0, attribute_count = 0;
  for (int i = 0; i < TARGETS; i++) {
    Location target = p->targets[i];
    // No target has three dwords, so the fourth is masked.
    g->formats[i] = format_of(target.dwords == 3 ? 4 : target.dwords, target.kind);
    g->blends[i] = (VkPipelineColorBlendAttachmentState){.colorWriteMask = (1 << target.dwords) - 1};
    if (target.dwords) color_count = i + 1;
  }
  for (int i = 0; i < ATTRIBUTES; i++) {
    if (!p->attributes[i].dwords) continue;
    g->buffers[attribute_count] = (VkVertexInputBindingDescription){i, 16};
    g->attributes[attribute_count++] = (VkVertexInputAttributeDescription){i, i, format_of(p->attributes[i].dwords, p->attributes[i].kind), 0};
  }
  int tessellated = p->stage_mask & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT;
  g->rendering = (VkPipelineRenderingCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, .colorAttachmentCount = color_count, .pColorAttachmentFormats = g->formats};
  g->vertex_input = (VkPipelineVertexInputStateCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, NULL, 0, attribute_count, g->buffers, attribute_count, g->attributes};
  g->input_assembly = (VkPipelineInputAssemblyStateCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, .topology = tessellated ? VK_PRIMITIVE_TOPOLOGY_PATCH_LIST : p->topology};
  g->blend = (VkPipelineColorBlendStateCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = color_count, .pAttachments = g->blends};
  g->info = (VkGraphicsPipelineCreateInfo){VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, &g->rendering, .pVertexInputState = &g->vertex_input,
      &g->input_assembly, &tessellation, &viewports, &rasterization, &multisample, &depth_stencil, &g->blend};
}

static double now_in_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

// Keeps the least time since `start`. `best` is 0 at first.
static void keep_best(double *best, double start) {
  double time = now_in_microseconds() - start;
  if (!*best || time < *best) *best = time;
}
