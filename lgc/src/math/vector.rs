//! GLSL's geometric functions.

use super::Scalars;
use crate::ir::{Binary, Builder, Compare, Convert, Ternary, Type, Unary, Value};

impl Builder {
    /// [`Value::NONE`] for empty vectors.
    pub fn dot(&mut self, x: &[Value], y: &[Value]) -> Value {
        let products = x.iter().zip(y);
        products
            .fold(Value::NONE, |sum, (&x, &y)| if sum.is_some() { self.mul_add(x, y, sum) } else { self.fmul(x, y) })
    }

    /// A vector or matrix times a scalar.
    pub fn scale(&mut self, x: &[Value], factor: Value) -> Scalars {
        x.iter().map(|&x| self.fmul(x, factor)).collect()
    }

    fn difference(&mut self, x: &[Value], y: &[Value]) -> Scalars {
        x.iter().zip(y).map(|(&x, &y)| self.fsub(x, y)).collect()
    }

    pub fn length(&mut self, x: &[Value]) -> Value {
        if let [only] = *x {
            return self.fabs(only);
        }
        let square = self.dot(x, x);
        self.sqrt(square)
    }

    pub fn distance(&mut self, x: &[Value], y: &[Value]) -> Value {
        let difference = self.difference(x, y);
        self.length(&difference)
    }

    /// Empty unless both have three components.
    pub fn cross(&mut self, x: &[Value], y: &[Value]) -> Scalars {
        if x.len() != 3 || y.len() != 3 {
            return Scalars::new();
        }
        let component = |(i, j): (usize, usize)| {
            let (forward, backward) = (self.fmul(x[i], y[j]), self.fmul(x[j], y[i]));
            self.fsub(forward, backward)
        };
        [(1, 2), (2, 0), (0, 1)].into_iter().map(component).collect()
    }

    pub fn normalize(&mut self, x: &[Value]) -> Scalars {
        if let [only] = *x {
            return Scalars::from_slice(&[self.fsign(only)]);
        }
        let square = self.dot(x, x);
        let mut factor = self.inverse_sqrt(square);
        if self.ty(factor) == Type::F32 {
            // Vulkan leaves the zero vector undefined, but applications count on LLPC's keeping it zero.
            factor = self.with_constant_operand(Binary::FMin, factor, f32::MAX.into());
        }
        self.scale(x, factor)
    }

    /// `normal`, or its opposite if `reference` does not face the incident vector.
    pub fn face_forward(&mut self, normal: &[Value], incident: &[Value], reference: &[Value]) -> Scalars {
        let dot = self.dot(reference, incident);
        let faces = self.compare_with(Compare::FLt, dot, 0.0);
        let component = |&x: &Value| {
            let opposite = self.fneg(x);
            self.select(faces, x, opposite)
        };
        normal.iter().map(component).collect()
    }

    pub fn reflect(&mut self, incident: &[Value], normal: &[Value]) -> Scalars {
        let dot = self.dot(normal, incident);
        let factor = self.times(dot, -2.0);
        normal.iter().zip(incident).map(|(&normal, &incident)| self.mul_add(factor, normal, incident)).collect()
    }

    /// `eta` may have another float type than the vectors. Total internal reflection gives zero.
    pub fn refract(&mut self, incident: &[Value], normal: &[Value], eta: Value) -> Scalars {
        let cos_in = self.dot(normal, incident);
        let eta = self.convert(Convert::Float, eta, self.ty(cos_in));
        let (cos_in_squared, eta_squared) = (self.fmul(cos_in, cos_in), self.fmul(eta, eta));
        let sin_in_squared = self.subtract_from(1.0, cos_in_squared);
        let sin_out_squared = self.fmul(eta_squared, sin_in_squared);
        let cos_out_squared = self.subtract_from(1.0, sin_out_squared);
        let cos_out = self.sqrt(cos_out_squared);
        let along_normal = self.mul_add(eta, cos_in, cos_out);
        let (scaled, bend) = (self.scale(incident, eta), self.scale(normal, along_normal));
        let (is_reflected, zero) = (self.compare_with(Compare::FLt, cos_out_squared, 0.0), self.like(eta, 0.0));
        self.difference(&scaled, &bend).iter().map(|&x| self.select(is_reflected, zero, x)).collect()
    }

    /// Where on its cube face, from 0 to 1, an F32 direction points.
    pub fn cube_face_coordinates(&mut self, [x, y, z]: [Value; 3]) -> [Value; 2] {
        let major = self.ternary(Ternary::CubeMajor, x, y, z);
        let width = self.fabs(major);
        let (factor, centre) = (self.unary(Unary::Rcp, width), self.like(x, 0.5));
        [Ternary::CubeS, Ternary::CubeT].map(|axis| {
            let coordinate = self.ternary(axis, x, y, z);
            self.mul_add(coordinate, factor, centre)
        })
    }
}
