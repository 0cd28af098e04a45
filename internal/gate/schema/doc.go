// Package schema describes the attributes and blocks of a configuration once, for every form in which it
// appears, and validates and decodes their values. It knows nothing of waiting.
package schema
