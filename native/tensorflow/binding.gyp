# compile.js --tensorflow builds a copy of this folder: the host program, and the small addon that talks to it.
{
  'target_defaults': {
    'include_dirs': ['.'],
    'cflags_cc!': ['-fno-exceptions', '-std=gnu++17', '-std=gnu++20'],
    'cflags_cc': ['-std=c++17', '-fvisibility=hidden'],
    'xcode_settings': {
      'CLANG_CXX_LANGUAGE_STANDARD': 'c++17',
      'GCC_ENABLE_CPP_EXCEPTIONS': 'YES',
      'GCC_GENERATE_DEBUGGING_SYMBOLS': 'NO',
      'MACOSX_DEPLOYMENT_TARGET': '11.0',
    },
    'msvs_settings': {'VCCLCompilerTool': {'ExceptionHandling': 1, 'AdditionalOptions': ['/utf-8']}},
    'conditions': [['OS=="win"', {'defines!': ['_HAS_EXCEPTIONS=0'], 'defines': ['NOMINMAX']}]],
  },
  'targets': [
    {
      'target_name': 'tapescope',
      'sources': ['binding.cc'],
      'defines': ['NAPI_VERSION=8', 'NAPI_CPP_EXCEPTIONS', 'NODE_ADDON_API_DISABLE_DEPRECATED'],
    },
    {
      'target_name': 'host',
      'type': 'executable',
      'variables': {'win_delay_load_hook': 'false'},
      'sources': ['c_api.cc', 'commands.cc', 'listening.cc', 'logging.cc', 'main.cc', 'requests.cc', 'tensors.cc'],
      # -rdynamic lets libraries see the bind and listen of listening.cc.
      'conditions': [['OS=="linux"', {'ldflags': ['-rdynamic'], 'libraries': ['-ldl']}]],
    },
  ],
}
