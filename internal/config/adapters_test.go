package config_test

import _ "mcplug/internal/adapter/builtin" // holds the parser, the manual and the schema to the real adapters
