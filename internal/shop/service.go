package shop

// Service names one of the processes, as in a span's service.name.
type Service string

const (
	Loadgen  Service = "loadgen"
	Gateway  Service = "gateway"
	Orders   Service = "orders"
	Payments Service = "payments"
)

// The routes of the order API, and those of payments.
const (
	PlaceOrder  = "POST /orders"
	GetOrder    = "GET /orders/{id}"
	ListOrders  = "GET /orders"
	GetLedger   = "GET /ledger"
	PlaceCharge = "POST /charges"
	ListCharges = "GET /charges"
)
