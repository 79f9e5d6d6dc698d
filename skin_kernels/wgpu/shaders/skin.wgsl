// Skinning, shared by both kernels. A user's skinning function takes this file's place.

fn skin(bind: Vertex) -> Vertex {
    let morphed = add_morphs(bind);
    var blended: mat3x4f;
    if DUAL_QUATERNION {
        blended = dual_quaternion_blend();
    } else {
        blended = linear_blend();
    }
    let position = vec4f(morphed.position, 1.0) * blended;
    let linear_part = mat3x3f(blended[0].xyz, blended[1].xyz, blended[2].xyz);
    var normal = morphed.normal * linear_part;
    var tangent = vec3f();
    if TANGENTS { tangent = morphed.tangent.xyz * linear_part; }

    if UNIT_NORMALS {
        normal = unit(normal);
        tangent = unit(tangent);
    }
    return Vertex(position, normal, vec4f(tangent, bind.tangent.w));
}

fn linear_blend() -> mat3x4f {
    var blended = weight_of(0) * bone_of(joint_of(0));
    for (var influence = 1u; influence < INFLUENCES; influence++) {
        blended += weight_of(influence) * bone_of(joint_of(influence));
    }
    return blended;
}

// A bone's rows are its rotation, its dual part and its scale. The heaviest influence has been put first.
fn dual_quaternion_blend() -> mat3x4f {
    let heaviest = bone_of(joint_of(0));
    var sum = weight_of(0) * heaviest;
    for (var influence = 1u; influence < INFLUENCES; influence++) {
        let bone = bone_of(joint_of(influence));
        let weight = weight_of(influence);
        let turned = select(weight, -weight, dot(bone[0], heaviest[0]) < 0.0);
        sum += mat3x4f(turned * bone[0], turned * bone[1], weight * bone[2]);
    }
    let real = sum[0];
    let dual = sum[1];
    let scale = sum[2].x;

    // Each term is a product of two components, so this one factor normalises them all.
    let squared = dot(real, real);
    let two = select(0.0, 2.0 / squared, squared > 1e-37);
    let shift = two * (real.w * dual.xyz - dual.w * real.xyz + cross(real.xyz, dual.xyz));
    let x = two * real.x * real;
    let y = two * real.y * real;
    let z = two * real.z * real;
    return mat3x4f(
        vec4f(scale * vec3f(1.0 - y.y - z.z, x.y - z.w, x.z + y.w), shift.x),
        vec4f(scale * vec3f(x.y + z.w, 1.0 - x.x - z.z, y.z - x.w), shift.y),
        vec4f(scale * vec3f(x.z - y.w, y.z + x.w, 1.0 - x.x - y.y), shift.z),
    );
}
