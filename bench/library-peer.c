// Times the native back end through the C library, with the system's allocator and no cache, as radv-peer.c times RADV.
// Each line of standard input names the .spv files of one pipeline. The argument is how many times to do everything.
// Output, tab separated: first file, and the best microseconds of a whole compile, of compiling its two parts, and of
// linking those. A compile includes making its shader modules. The last two are 0 unless the pipeline links as two parts.
#include "peer.h"

#include <lgc9.h>

static Lgc9Compiler *compiler;

// A table for each set, then the vertex buffers' table and the push constants.
typedef struct {
  Lgc9Layout layout;
  Lgc9Node root[SETS + 2], tables[SETS][BINDINGS];
} Layout;

static Lgc9Node descriptors(const VkDescriptorSetLayoutBinding *binding, uint32_t set, uint32_t offset) {
  uint32_t kind = LGC9_NODE_KIND_IMAGE, dwords = 8;
  switch (binding->descriptorType) {
  case VK_DESCRIPTOR_TYPE_SAMPLER: kind = LGC9_NODE_KIND_SAMPLER, dwords = 4; break;
  case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER: kind = LGC9_NODE_KIND_COMBINED_IMAGE_SAMPLER, dwords = 12; break;
  case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
  case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER: kind = LGC9_NODE_KIND_BUFFER, dwords = 4; break;
  case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
  case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: kind = LGC9_NODE_KIND_TEXEL_BUFFER, dwords = 4; break;
  default: break;
  }
  return (Lgc9Node){sizeof(Lgc9Node), kind, offset, dwords * binding->descriptorCount, set, binding->binding};
}

static void describe_layout(const Pipeline *p, Layout *l) {
  uint32_t count = 0;
  for (uint32_t set = 0; set < SETS; set++) {
    uint32_t offset = 0;
    for (uint32_t i = 0; i < p->binding_count[set]; i++) {
      l->tables[set][i] = descriptors(&p->bindings[set][i], set, offset);
      offset += l->tables[set][i].size_dwords;
    }
    if (!p->binding_count[set]) continue;
    l->root[count] = (Lgc9Node){sizeof(Lgc9Node), LGC9_NODE_KIND_TABLE, count, 1, .children = l->tables[set], p->binding_count[set]};
    count++;
  }
  l->root[count] = (Lgc9Node){sizeof(Lgc9Node), LGC9_NODE_KIND_VERTEX_BUFFER_TABLE, count, 1, .table_size_dwords = 4 * ATTRIBUTES};
  l->root[count + 1] = (Lgc9Node){sizeof(Lgc9Node), LGC9_NODE_KIND_PUSH_CONSTANTS, count + 1, PUSH_CONSTANT_BYTES / 4};
  l->layout = (Lgc9Layout){sizeof(Lgc9Layout), l->root, count + 2};
}

// Compiles the stages in `mask`. It gives null if that fails.
static Lgc9Binary *compile(const Pipeline *p, Lgc9PipelineInfo info, VkShaderStageFlags mask) {
  Lgc9Stage stages[MAX_STAGES];
  Lgc9ShaderModule *modules[MAX_STAGES];
  info.stages = stages;
  for (const Stage *stage = p->stages; stage < p->stages + p->stage_count; stage++) {
    if (!(stage->stage & mask)) continue;
    // One that is refused is null, which the compile refuses.
    lgc9_shader_module_create(stage->words, stage->bytes, &modules[info.stage_count]);
    stages[info.stage_count] = (Lgc9Stage){sizeof(Lgc9Stage), modules[info.stage_count], stage->entry, .stage = stage->stage};
    info.stage_count++;
  }
  Lgc9Binary *binary;
  lgc9_compile(compiler, &info, &binary);
  for (size_t i = 0; i < info.stage_count; i++) lgc9_shader_module_destroy(modules[i]);
  return binary;
}

// The first link of a kind compiles its glue and reads the parts, so it is not timed.
static void time_parts(const Pipeline *p, const Lgc9PipelineInfo *whole, int repeats, double *compiling, double *linking) {
  Lgc9PipelineInfo part = {sizeof part, .flags = LGC9_PIPELINE_FLAG_PART};
  Lgc9Binary *parts[2] = {NULL, NULL}, *linked;
  double best = 0;
  for (int i = 0; i < repeats; i++) {
    lgc9_binary_destroy(parts[0]), lgc9_binary_destroy(parts[1]);
    double start = now_in_microseconds();
    parts[0] = compile(p, part, ~VK_SHADER_STAGE_FRAGMENT_BIT), parts[1] = compile(p, part, VK_SHADER_STAGE_FRAGMENT_BIT);
    keep_best(&best, start);
  }
  for (int i = 0; i <= repeats; i++) {
    double start = now_in_microseconds();
    if (lgc9_link(compiler, whole, (const Lgc9Binary *const *)parts, 2, &linked) != LGC9_RESULT_SUCCESS) break;
    if (i) keep_best(linking, start), *compiling = best;
    lgc9_binary_destroy(linked);
  }
  lgc9_binary_destroy(parts[0]), lgc9_binary_destroy(parts[1]);
}

int main(int argc, char **argv) {
  int repeats = argc > 1 ? atoi(argv[1]) : 1;
  if (lgc9_compiler_create(&(Lgc9CompilerInfo){sizeof(Lgc9CompilerInfo), "gfx900", LGC9_BACKEND_NATIVE}, &compiler)) {
    fprintf(stderr, "%s\n", lgc9_last_error());
    return 1;
  }
  static Pipeline p;
  for (char line[8192]; read_pipeline(&p, line, sizeof line);) {
    static Layout layout;
    Graphics graphics;
    describe_layout(&p, &layout);
    describe_graphics(&p, &graphics);
    int is_compute = p.stage_mask == VK_SHADER_STAGE_COMPUTE_BIT;
    Lgc9PipelineInfo info = {sizeof info, .layout = &layout.layout, is_compute ? NULL : &graphics.info};
    double whole = 0, parts = 0, link = 0;
    for (int i = 0; i < repeats; i++) {
      double start = now_in_microseconds();
      Lgc9Binary *binary = compile(&p, info, VK_SHADER_STAGE_ALL);
      if (!binary) break;
      keep_best(&whole, start);
      lgc9_binary_destroy(binary);
    }
    if (!whole) { fprintf(stderr, "%s: %s\n", line, lgc9_last_error()); continue; }
    if (!is_compute) time_parts(&p, &info, repeats, &parts, &link);
    printf("%s\t%.1f\t%.1f\t%.2f\n", line, whole, parts, link);
  }
}
