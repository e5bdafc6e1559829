package expr

import (
	"errors"
	"math/big"
	"net"
	"net/netip"
	"regexp"
	"strings"

	"github.com/apparentlymart/go-cidr/cidr"
	ctycidr "github.com/hashicorp/go-cty-funcs/cidr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

var leadingZeros = regexp.MustCompile(`(^|[./])0+(\d)`)

// plainDecimals drops the zeros before the numbers of an address. Terraform reads past them, and Go refuses them.
func plainDecimals(address cty.Value) string {
	return leadingZeros.ReplaceAllString(address.AsString(), "$1$2")
}

// ofNetwork makes a function of a network in CIDR notation, and of some whole numbers.
func ofNetwork(impl func(*net.IPNet, []*big.Int) (string, error), numbers ...cty.Type) function.Function {
	return define(cty.String, func(args []cty.Value) (cty.Value, error) {
		_, network, err := net.ParseCIDR(plainDecimals(args[0]))
		if err != nil {
			return cty.NilVal, err
		}
		var wholes []*big.Int
		for _, arg := range args[1:] {
			whole, accuracy := arg.AsBigFloat().Int(nil)
			if accuracy != big.Exact {
				return cty.NilVal, errors.New("it takes whole numbers")
			}
			wholes = append(wholes, whole)
		}
		return asText(impl(network, wholes))
	}, append([]cty.Type{cty.String}, numbers...)...)
}

var cidrHostFunc = ofNetwork(func(network *net.IPNet, n []*big.Int) (string, error) {
	host, err := cidr.HostBig(network, n[0])
	return host.String(), err
}, cty.Number)

var cidrNetmaskFunc = ofNetwork(func(network *net.IPNet, _ []*big.Int) (string, error) {
	if network.IP.To4() == nil {
		return "", errors.New("an IPv6 network has no netmask")
	}
	return net.IP(network.Mask).String(), nil
})

var cidrSubnetFunc = ofNetwork(func(network *net.IPNet, n []*big.Int) (string, error) {
	const longest = 128
	if n[0].Sign() < 0 || n[1].Sign() < 0 || n[0].Cmp(big.NewInt(longest)) > 0 || int64(n[1].BitLen()) > n[0].Int64() {
		return "", errors.New("that many more bits do not hold a subnet of that number")
	}
	subnet, err := cidr.SubnetBig(network, int(n[0].Int64()), n[1])
	return subnet.String(), err
}, cty.Number, cty.Number)

var cidrSubnetsFunc = defineSpec(function.Spec{Params: ctycidr.SubnetsFunc.Params(), VarParam: ctycidr.SubnetsFunc.VarParam()},
	cty.List(cty.String), func(args []cty.Value) (cty.Value, error) {
		return ctycidr.SubnetsFunc.Call(append([]cty.Value{cty.StringVal(plainDecimals(args[0]))}, args[1:]...))
	})

var cidrContainsFunc = define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
	outer, err := netip.ParsePrefix(plainDecimals(args[0]))
	if err != nil {
		return cty.NilVal, err
	}
	inner, err := parseAddressOrNetwork(plainDecimals(args[1]))
	if err == nil && inner.Addr().Is4() != outer.Addr().Is4() {
		err = errors.New("one is IPv4, and the other IPv6")
	}
	return cty.BoolVal(outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())), err
}, cty.String, cty.String)

func parseAddressOrNetwork(s string) (netip.Prefix, error) {
	if strings.Contains(s, "/") {
		return netip.ParsePrefix(s)
	}
	address, err := netip.ParseAddr(s)
	return netip.PrefixFrom(address, address.BitLen()), err
}
