# compile.js builds a copy of this folder, with node-addon-api's headers beside the sources.
#
# No flag here names an instruction set: the files in simd/ choose their own. Contraction is off, because a compiler
# that fuses a multiply and an add in one copy of a loop and not in another makes results depend on position.
{
  'variables': {
    # The value of -fsanitize, or 'none'.
    'sanitize%': 'none',
    'common_flags': ['-std=c++17', '-fvisibility=hidden', '-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math'],
    'sanitizer_flags': ['-fsanitize=<(sanitize)', '-fno-sanitize-recover=all'],
  },
  'targets': [{
    'target_name': 'tapescope',
    'sources': [
      'binding.cc',
      'core/call.cc',
      'core/cancel.cc',
      'core/program.cc',
      'core/queue.cc',
      'core/thread_pool.cc',
      'gemm/gemm.cc',
      'kernels/cast.cc',
      'kernels/convolution.cc',
      'kernels/copy.cc',
      'kernels/depthwise.cc',
      'kernels/execute.cc',
      'kernels/generate.cc',
      'kernels/indexing.cc',
      'kernels/linear_algebra.cc',
      'kernels/map.cc',
      'kernels/map_portable.cc',
      'kernels/matmul.cc',
      'kernels/pool.cc',
      'kernels/random.cc',
      'kernels/reduce.cc',
      'kernels/scan.cc',
      'kernels/softmax.cc',
      'kernels/statistics.cc',
      'kernels/top_k.cc',
      'kernels/update.cc',
      'queue_binding.cc',
      'simd/avx2.cc',
      'simd/avx512.cc',
      'simd/instruction_sets.cc',
      'simd/neon.cc',
      'simd/scalar.cc',
    ],
    'include_dirs': ['.'],
    'defines': ['NAPI_VERSION=8', 'NAPI_CPP_EXCEPTIONS', 'NODE_ADDON_API_DISABLE_DEPRECATED'],

    'cflags_cc!': ['-fno-exceptions', '-std=gnu++17', '-std=gnu++20'],
    'cflags_cc': ['<@(common_flags)'],
    'xcode_settings': {
      'CLANG_CXX_LANGUAGE_STANDARD': 'c++17',
      'GCC_ENABLE_CPP_EXCEPTIONS': 'YES',
      'GCC_GENERATE_DEBUGGING_SYMBOLS': 'NO',
      'MACOSX_DEPLOYMENT_TARGET': '11.0',
      'OTHER_CPLUSPLUSFLAGS': ['<@(common_flags)'],
    },
    'msvs_settings': {
      'VCCLCompilerTool': {'ExceptionHandling': 1, 'AdditionalOptions': ['/fp:precise', '/bigobj', '/utf-8']},
    },

    'conditions': [
      ['OS=="win"', {'defines!': ['_HAS_EXCEPTIONS=0'], 'defines': ['NOMINMAX']}],
      ['sanitize!="none"', {
        'cflags_cc': ['<@(sanitizer_flags)', '-O1', '-g1'],
        'ldflags': ['<@(sanitizer_flags)'],
        'xcode_settings': {
          'OTHER_CPLUSPLUSFLAGS': ['<@(sanitizer_flags)', '-O1', '-g1'],
          'OTHER_LDFLAGS': ['<@(sanitizer_flags)'],
        },
      }],
      # GCC 12 crashes on the vector code at -O1 with this sanitizer.
      ['sanitize=="thread"', {'cflags_cc': ['-Og']}],
    ],
  }],
}
