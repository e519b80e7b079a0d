// Package fiber runs `retrylab check` against a real idempotency middleware, Fiber's. It is a module
// of its own, so that nothing else requires Fiber.
package fiber
