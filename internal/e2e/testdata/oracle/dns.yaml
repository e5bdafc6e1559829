cases:
  dns_a_record_set:
    create: {zone: example.test., name: SIDE-a, addresses: [192.0.2.2, 192.0.2.1]}
    update: {addresses: [192.0.2.3, 192.0.2.1]}
    replace: {ttl: 60}
  dns_aaaa_record_set:
    create: {zone: example.test., name: SIDE-aaaa, addresses: ["2001:db8::1"]}
    update: {addresses: ["2001:db8::2", "2001:db8::1"]}
    replace: {name: SIDE-aaaa2}
  dns_cname_record:
    create: {zone: example.test., name: SIDE-cname, cname: a.example.test.}
    update: {cname: b.example.test.}
    replace: {ttl: 60}
  dns_mx_record_set:
    create: {zone: example.test., name: SIDE-mx, mx: [{preference: 10, exchange: a.example.test.}]}
    update: {mx: [{preference: 20, exchange: b.example.test.}, {preference: 0, exchange: a.example.test.}]}
    replace: {name: SIDE-mx2}
  dns_ns_record_set:
    create: {zone: example.test., name: SIDE-ns, nameservers: [a.example.test.]}
    update: {nameservers: [b.example.test., a.example.test.]}
    replace: {ttl: 60}
  dns_ptr_record:
    create: {zone: example.test., name: SIDE-ptr, ptr: a.example.test.}
    update: {ptr: b.example.test.}
    replace: {name: SIDE-ptr2}
  dns_srv_record_set:
    create: {zone: example.test., name: _SIDE._tcp, srv: [{priority: 1, weight: 5, port: 80, target: a.example.test.}]}
    update: {srv: [{priority: 0, weight: 0, port: 443, target: b.example.test.}, {priority: 1, weight: 5, port: 80, target: a.example.test.}]}
    replace: {ttl: 60}
  dns_txt_record_set:
    create: {zone: example.test., name: SIDE-txt, txt: [one]}
    update: {txt: [two words, "a=b; c"]}
    replace: {name: SIDE-txt2}
